// One tool on one bundle, against the fresh server that tools/kube-up has started for it.
// Usage: trial.js slipway|kubectl BUNDLE. Prints a `Trial` as JSON.
import { writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { applyExpecting, run } from "../../bundles/command.js";

const MAX_PASSES = 5;
/** A server goes on publishing the schemas of new CRDs after it has answered. */
const SETTLE_MS = 1500;

export type Applied = Readonly<{ ms: number; count: number; passes: number }>;

export type Trial = Readonly<{ first: Applied; unchanged: Applied }>;

const [tool, bundle = ""] = process.argv.slice(2);
const { KUBECONFIG: kubeconfig = "" } = process.env;
/** It goes away with the server. */
const scratch = dirname(kubeconfig);

/** No Pod runs here, and kubectl waits for none, so neither does Slipway. */
function withSlipway(path: string, outcome: string): Applied {
  return {
    ...applyExpecting(outcome, "-f", path, "--no-wait", "--kubeconfig", kubeconfig),
    passes: 1,
  };
}

/** kubectl knows no order, so it is run until nothing fails. */
function withKubectl(path: string): Applied {
  const args = ["apply", "--server-side", "-R", "-f", path, "--cache-dir", join(scratch, "cache")];
  let total = 0;
  for (let passes = 1; ; passes++) {
    const { ok, stdout, stderr, ms } = run("kubectl", args);
    total += ms;
    if (ok) return { ms: total, count: stdout.trim().split("\n").length, passes };
    if (passes === MAX_PASSES) throw new Error(`kubectl failed:\n${stderr}`);
  }
}

const apply = tool === "kubectl" ? withKubectl : withSlipway;

// This warms the server, the tool's own files and kubectl's cache of discovery.
const warmUp = join(scratch, "warm-up.json");
const metadata = { name: "warm-up" };
writeFileSync(warmUp, JSON.stringify({ apiVersion: "v1", kind: "ConfigMap", metadata }));
apply(warmUp, "created");

const first = apply(bundle, "created");
await setTimeout(SETTLE_MS);
console.log(JSON.stringify({ first, unchanged: apply(bundle, "unchanged") }));
