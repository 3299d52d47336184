import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { onTestFinished, vi } from "vitest";

export const BIN = join(import.meta.dirname, "../../dist/bin.js");

/** A folder that lasts for the current test, with the given files in it. */
export function tempFolder(files = {}) {
  const folder = mkdtempSync(join(tmpdir(), "slipway-test-"));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
  return folder;
}

/** Retries until the check stops throwing. The limit only guards against a hang. */
export function eventually(check) {
  return vi.waitFor(check, { timeout: 60_000, interval: 10 });
}

/**
 * Starts the built command, which is killed when the test ends. It cannot see the user's kubeconfig.
 * `wrapper` is a command line that goes before `node`.
 */
export function startSlipway(args, { cwd = tempFolder(), input, env, wrapper = [] } = {}) {
  const [command, ...rest] = [...wrapper, process.execPath, BIN, ...args];
  const child = spawn(command, rest, { cwd, env: { PATH: process.env.PATH, HOME: cwd, ...env } });
  const output = { stdout: "", stderr: "" };
  for (const stream of ["stdout", "stderr"]) {
    child[stream].setEncoding("utf8").on("data", (text) => {
      output[stream] += text;
    });
  }
  child.stdin.on("error", () => {}).end(input);
  const exited = once(child, "close").then(([code, signal]) => ({ code, signal, ...output }));
  onTestFinished(async () => {
    child.kill("SIGKILL");
    await exited;
  });
  return { child, output, exited };
}

/** Runs the command to its end: `{ code, stdout, stderr }`. */
export function slipway(args, options) {
  return startSlipway(args, options).exited;
}

/** Starts `slipway serve` on a state folder, and waits for its kubeconfig. */
export async function startServe(state, flags = [], options = {}) {
  const kubeconfig = join(state, "kubeconfig");
  rmSync(kubeconfig, { force: true });
  const running = startSlipway(["serve", "--state", state, ...flags], options);
  await eventually(() => {
    if (running.child.exitCode === null && !existsSync(kubeconfig)) throw new Error("not up yet");
  });
  if (!existsSync(kubeconfig)) throw new Error(`serve did not start: ${running.output.stderr}`);
  return { ...running, kubeconfigFile: kubeconfig, kubeconfig: readFileSync(kubeconfig, "utf8") };
}
