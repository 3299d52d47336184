import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { get } from "node:https";
import { delimiter, join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { repositoryPath, SLIPWAY } from "./paths.js";

// kubectl may be beside the servers rather than on the path.
const { KUBEBUILDER_ASSETS, PATH } = process.env;
if (KUBEBUILDER_ASSETS) process.env.PATH = KUBEBUILDER_ASSETS + delimiter + PATH;

/** A folder for `KUBEBUILDER_ASSETS`: our launchers, or the one with Kubernetes' own programs. */
export function envtestAssets(side: "ours" | "real"): string {
  if (side === "ours") {
    return execFileSync(process.execPath, [SLIPWAY, "envtest"], { encoding: "utf8" }).trimEnd();
  }
  const folders = (process.env.PATH ?? "").split(delimiter);
  const folder = folders.find((it) => existsSync(join(it, "kube-apiserver")));
  if (!folder) throw new Error("Put kube-apiserver and etcd on PATH, or set KUBEBUILDER_ASSETS.");
  const version = execFileSync(join(folder, "kube-apiserver"), ["--version"], { encoding: "utf8" });
  if (version.includes("slipway")) throw new Error(`${folder} holds Slipway, not Kubernetes.`);
  return folder;
}

export type RunningServer = Readonly<{
  kubeconfig: string;
  /** From starting the programs to the first answer that says they are ready. */
  startMs: number;
  /** The most that the programs have held in memory so far. Linux only. */
  peakMb(): number;
}>;

/** The peak resident memory of these processes together. Linux only. */
export function peakMbOf(pids: readonly (number | string | undefined)[]): number {
  const peaks = pids.map((pid) =>
    /VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8")),
  );
  return peaks.reduce((sum, peak) => sum + Number(peak?.[1]) / 1024, 0);
}

/** Runs `use` beside a new kube-apiserver and etcd. `settings` are the variables of `kube-up`. */
export async function withKubernetes<Result>(
  use: (server: RunningServer) => Promise<Result>,
  settings: Readonly<Record<string, string>> = {},
): Promise<Result> {
  const report = 'printf "%s\\t%s\\t%s\\n" "$KUBECONFIG" "$KUBE_STARTED_MS" "$KUBE_PIDS"; cat';
  const child = spawn(repositoryPath("tools/kube-up"), ["sh", "-c", report], {
    stdio: ["pipe", "pipe", "inherit"],
    env: { ...process.env, ...settings },
  });
  const exited = once(child, "exit");
  try {
    for await (const line of createInterface({ input: child.stdout })) {
      const [kubeconfig = "", startedAt, pids = ""] = line.split("\t");
      const startMs = Date.now() - Number(startedAt);
      return await use({ kubeconfig, startMs, peakMb: () => peakMbOf(pids.split(" ")) });
    }
    throw new Error("kube-apiserver did not start.");
  } finally {
    child.stdin.on("error", () => {}).end();
    await exited;
  }
}

/** Runs `use` beside `slipway serve --no-simulate` on a state folder. */
export async function withServe<Result>(
  state: string,
  flags: readonly string[],
  use: (server: RunningServer) => Promise<Result>,
): Promise<Result> {
  const kubeconfig = join(state, "kubeconfig");
  const startedAt = performance.now();
  const args = [SLIPWAY, "serve", "--no-simulate", "--state", state, ...flags];
  const child = spawn(process.execPath, args, { stdio: "ignore" });
  const exited = once(child, "exit");
  try {
    while (!existsSync(kubeconfig)) {
      if (child.exitCode !== null) throw new Error("slipway serve did not start.");
      await sleep(2);
    }
    await askReady(readFileSync(kubeconfig, "utf8"));
    const startMs = performance.now() - startedAt;
    return await use({ kubeconfig, startMs, peakMb: () => peakMbOf([child.pid]) });
  } finally {
    child.kill();
    await exited;
  }
}

async function askReady(kubeconfig: string): Promise<void> {
  const field = (name: string): string => new RegExp(`${name}: (\\S+)`).exec(kubeconfig)?.[1] ?? "";
  const ca = Buffer.from(field("certificate-authority-data"), "base64");
  const [response] = await once(get(`${field("server")}/readyz`, { ca, agent: false }), "response");
  if (response.resume().statusCode !== 200) throw new Error("slipway serve is not ready.");
}
