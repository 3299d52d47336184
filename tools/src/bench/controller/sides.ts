import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { type Cluster, conditionOf } from "@slipway/client";
import { CustomResourceDefinition } from "@slipway/client/kinds";
import { manifestsFor } from "@slipway/controller";
import { peakMbOf } from "../../servers.js";
import { buildGoPeer } from "../measure.js";
import { widgetController } from "./widgets.js";

const WORKERS = 16;
const POLL_MS = 20;

export const PEER_NAME = "controller-runtime";

/** The command that runs one side's controller. */
export type Side = readonly [command: string, ...args: string[]];

export function buildSides(): Readonly<{ ours: Side; peer: Side }> {
  const program = fileURLToPath(new URL("program.js", import.meta.url));
  return { ours: [process.execPath, "--expose-gc", program], peer: [buildGoPeer("controller")] };
}

export type RunningSide = Readonly<{
  /** Resolves once it has reconciled so many Widgets. */
  reaches(count: number): Promise<void>;
  /** Its live heap after a collection, and its resident memory at the peak. Linux only. */
  memory(): Promise<Readonly<{ heapMb: number; peakMb: number }>>;
}>;

/** Runs `use` beside one side's controller, and waits for that to exit. */
export async function withSide<Result>(
  [command, ...args]: Side,
  { kubeconfig, namespace }: Readonly<{ kubeconfig: string; namespace: string }>,
  use: (side: RunningSide) => Promise<Result>,
): Promise<Result> {
  const child = spawn(command, [...args, kubeconfig, String(WORKERS), namespace], {
    stdio: ["pipe", "pipe", "inherit"],
  });
  child.stdin.on("error", () => {});
  const exited = once(child, "exit");
  const replies = createInterface({ input: child.stdout })[Symbol.asyncIterator]();

  async function ask(question: string): Promise<{ reconciled: number; heapBytes: number }> {
    child.stdin.write(`${question}\n`);
    const { value, done } = await replies.next();
    if (done) throw new Error(`${command} ended early.`);
    return JSON.parse(value);
  }
  try {
    return await use({
      async reaches(count) {
        while ((await ask("count")).reconciled < count) await sleep(POLL_MS);
      },
      async memory() {
        const { heapBytes } = await ask("heap");
        return { heapMb: heapBytes / 2 ** 20, peakMb: peakMbOf([child.pid]) };
      },
    });
  } finally {
    child.stdin.end();
    await exited;
  }
}

export async function installWidgets(cluster: Cluster): Promise<void> {
  const options = { name: "widgets", namespace: "default", image: "widgets" };
  const manifests = manifestsFor([widgetController(1, () => {})], options);
  const crd = manifests.find(({ kind }) => kind === CustomResourceDefinition.kind);
  const { metadata } = await cluster.apply(CustomResourceDefinition, crd ?? {});
  for (;;) {
    const stored = await cluster.get(CustomResourceDefinition, metadata.name);
    if (stored && conditionOf(stored, "Established")?.status === "True") return;
    await sleep(POLL_MS);
  }
}
