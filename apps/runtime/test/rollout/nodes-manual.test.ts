// Runs docs/from-helm.md as it is written. See nodes.test.ts for the command that gives it a real cluster.
import { execFile } from "node:child_process";
import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { load } from "js-yaml";
import { expect, test } from "vitest";
import { BIN, slipway, tempFolder } from "../support/cli.ts";
import { unique } from "./harness.ts";

const KUBECONFIG = process.env.SLIPWAY_TEST_NODES_KUBECONFIG;
const CHART = join(import.meta.dirname, "../../examples/chart");
const MANUAL = readFileSync(join(import.meta.dirname, "../../../../docs/from-helm.md"), "utf8");

/** A shown line, in which `…` stands for anything. */
function patternOf(line) {
  const parts = line.split("…").map((part) => part.replace(/[.*+?^${}()|[\]\\]/g, "\\$&"));
  return new RegExp(`^${parts.join(".*")}$`, "m");
}

async function shell(command, cwd) {
  const script = `slipway() { "$NODE" "$BIN" "$@"; }; ${command}`;
  const env = { PATH: process.env.PATH, HOME: cwd, KUBECONFIG, NODE: process.execPath, BIN };
  const running = promisify(execFile)("sh", ["-c", script], { cwd, env });
  const { code = 0, stdout, stderr } = await running.catch((failure) => failure);
  return { code, stdout, stderr };
}

/** Each block of text must be among what the commands before it have printed. `adapt` may drop a command. */
async function follow(cwd, namespace, adapt) {
  const text = MANUAL.replace(/(?<=-n )shop|(?<=(Deployment|Service|Job) )shop/g, namespace);
  let printed = "";
  let shown = 0;
  for (const [, language, block] of text.matchAll(/^```(\w+)\n(.*?)\n```/gms)) {
    if (language === "sh") printed = "";
    for (const line of block.split("\n")) {
      if (language === "text") {
        expect(printed).toMatch(patternOf(line));
        shown++;
        continue;
      }
      const command = adapt(line);
      if (!command) continue;
      const { code, stdout, stderr } = await shell(command, cwd);
      expect(code, `${command}\n${stdout}${stderr}`).toBe(
        Number(/# exits (\d)/.exec(line)?.[1] ?? 0),
      );
      printed += stdout;
    }
  }
  expect(shown).toBeGreaterThan(10);
}

/** The example chart does nothing but insert values. */
function render(command) {
  const overrides = [...command.matchAll(/--set (\w+)=(\S+)/g)].map(([, key, value]) => [
    key,
    value,
  ]);
  const defaults = load(readFileSync(join(CHART, "values.yaml"), "utf8"));
  const values = { ...defaults, ...Object.fromEntries(overrides) };
  const template = readFileSync(join(CHART, "templates/shop.yaml"), "utf8");
  const text = template.replace(/{{ \.Values\.(\w+) }}/g, (_, key) => values[key]);
  // The Deployment gives up by itself, whereas a --timeout would have to outlast a slow start.
  const isBad = values.simulate === "image-error";
  return isBad ? text.replace("  replicas:", "  progressDeadlineSeconds: 3\n$&") : text;
}

test.runIf(KUBECONFIG)(
  "the way from Helm to a rollback, on a real cluster",
  { timeout: 180_000 },
  async () => {
    const cwd = tempFolder();
    cpSync(CHART, join(cwd, "chart"), { recursive: true });
    const context = (await shell("kubectl config current-context", cwd)).stdout.trim();
    await follow(cwd, unique(), (line) =>
      line.replace("context prod", `context ${context}`).replace("--timeout 30s", "--timeout 8s"),
    );
  },
);

test("the same on the embedded cluster, without helm and kubectl", {
  timeout: 180_000,
}, async () => {
  const cwd = tempFolder();
  const input = "{apiVersion: v1, kind: Namespace, metadata: {name: shop}}";
  expect((await slipway(["apply", "-f", "-", "--nodes", "2"], { cwd, input })).code).toBe(0);
  await follow(cwd, "shop", (line) => {
    if (line.startsWith("helm template")) writeFileSync(join(cwd, "shop.yaml"), render(line));
    return line.startsWith("slipway") && line.replace("--context prod", "--workers 0");
  });
});
