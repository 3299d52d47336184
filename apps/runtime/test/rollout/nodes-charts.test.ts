// Beside Kubernetes' own controllers and scheduler, with the real helm. See nodes.test.ts for the command.
import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { describe, expect, test } from "vitest";
import { slipway, tempFolder } from "../support/cli.ts";
import { outcomes, unique, yamlOf } from "./harness.ts";
import * as o from "./objects.ts";

const KUBECONFIG = process.env.SLIPWAY_TEST_NODES_KUBECONFIG;

function task(name, course = "succeed") {
  const job = o.job(name, { backoffLimit: 0 });
  delete job.spec.managedBy;
  job.spec.template.metadata = { annotations: { "slipway.dev/simulate": course } };
  return job;
}

function web({ settings, sidecar, course = "ready" }) {
  const pod = { volumes: [{ name: "settings", configMap: { name: settings } }] };
  const object = o.deployment("web", {
    replicas: 1,
    pod,
    container: { resources: { limits: { cpu: 1 } } },
  });
  object.spec.template.metadata.annotations = { "slipway.dev/simulate": course };
  if (sidecar) object.spec.template.spec.containers.push({ name: "sidecar", image: "proxy:1" });
  return [o.configMap(settings), object];
}

function chartOf(objects) {
  return tempFolder({
    "Chart.yaml": "{apiVersion: v2, name: shop, version: 1.0.0}",
    "templates/all.yaml": yamlOf(objects),
  });
}

function toolsIn(namespace) {
  const env = { PATH: process.env.PATH, HOME: tempFolder(), KUBECONFIG };
  const tool =
    (name) =>
    async (...args) =>
      (await promisify(execFile)(name, [...args, "-n", namespace], { env })).stdout;
  async function run(input, ...args) {
    const target = [
      "-n",
      namespace,
      "--name",
      "shop",
      "--kubeconfig",
      KUBECONFIG,
      "--timeout",
      "50s",
    ];
    const { code, stdout } = await slipway([...args, ...target, "-o", "json"], { input });
    return { code, ...outcomes(JSON.parse(stdout)) };
  }
  const apply = (input, ...args) =>
    run(input, "apply", "-f", "-", "--prune", "--create-namespace", ...args);
  return { helm: tool("helm"), kubectl: tool("kubectl"), run, apply };
}

describe.runIf(KUBECONFIG)("with Nodes", () => {
  test.each(["false", "true"])(
    "a takeover leaves what helm upgrade leaves (server-side: %s)",
    async (isServerSide) => {
      const hooks = [
        o.helmHook("pre-install", task("install")),
        o.helmHook("pre-upgrade", task("upgrade")),
      ];
      const before = chartOf([...web({ settings: "old", sidecar: true }), ...hooks]);
      const after = chartOf([...web({ settings: "new" }), ...hooks]);
      async function upgraded(upgrade) {
        const tools = toolsIn(unique());
        await tools.helm(
          "install",
          "shop",
          before,
          "--create-namespace",
          `--server-side=${isServerSide}`,
        );
        await upgrade(tools);
        const { items } = JSON.parse(await tools.kubectl("get", "deploy,cm,job", "-o", "json"));
        const ours = items.filter(({ metadata }) => !metadata.name.startsWith("slipway-"));
        return ours.map(({ kind, metadata, spec }) => [
          metadata.name,
          kind === "Deployment" && spec,
        ]);
      }
      const [expected, actual] = await Promise.all([
        upgraded(({ helm }) => helm("upgrade", "shop", after)),
        upgraded(async ({ helm, apply }) => {
          const result = await apply(await helm("template", "shop", after), "--adopt", "helm");
          expect(result).toMatchObject({
            code: 0,
            install: "skipped",
            upgrade: "created",
            old: "deleted",
          });
        }),
      ]);
      expect(actual).toEqual(expected);
    },
  );

  test("a migration that fails stops the install, and hook Pods and delete hooks run to their end", async () => {
    const { apply, run } = toolsIn(unique());
    const { metadata, spec } = task("check").spec.template;
    const pod = { apiVersion: "v1", kind: "Pod", metadata: { ...metadata, name: "check" }, spec };
    const chart = (course) =>
      yamlOf([
        ...web({ settings: "settings" }),
        o.helmHook("pre-install", task("migrate", course)),
        o.helmHook("post-install", pod),
        o.helmHook("pre-delete", task("backup")),
      ]);
    expect(await apply(chart("fail"))).toMatchObject({
      code: 1,
      migrate: "failed",
      web: "blocked",
    });
    expect(await apply(chart("succeed"))).toMatchObject({
      code: 0,
      migrate: "created",
      check: "created",
      backup: "skipped",
    });
    expect(await run("", "delete")).toMatchObject({
      code: 0,
      backup: "created",
      web: "deleted",
      migrate: "deleted",
    });
  });

  test("a ConfigMap that old Pods mount is pruned only once they have gone", async () => {
    const { apply } = toolsIn(unique());
    await apply(yamlOf(web({ settings: "old" })));
    expect(
      await apply(yamlOf(web({ settings: "new", course: "unready" })), "--no-wait"),
    ).toMatchObject({ code: 0, old: "kept" });
    expect(await apply(yamlOf(web({ settings: "new" })))).toMatchObject({
      code: 0,
      old: "deleted",
    });
  });
});
