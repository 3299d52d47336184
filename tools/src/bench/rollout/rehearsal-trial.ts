// Rehearses a bundle against the cluster that tools/kube-up has started, once that is full of Pods.
// Usage: rehearsal-trial.js BUNDLE PODS. Prints a `RehearsalTrial` as JSON.

import { writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { applyExpecting, slipway } from "../../bundles/command.js";
import { median } from "../measure.js";

const REPEATS = 3;

/** `planMs` is the same plan without its rehearsal. */
export type RehearsalTrial = Readonly<{ ms: number; planMs: number }>;

const [bundle = "", podCount] = process.argv.slice(2);
const { KUBECONFIG: kubeconfig = "" } = process.env;

const resources = { requests: { cpu: "50m", memory: "64Mi" } };
const items = Array.from({ length: Number(podCount) }, (_, index) => ({
  apiVersion: "v1",
  kind: "Pod",
  metadata: { name: `tenant-${index}`, labels: { app: `tenant-${index % 50}` } },
  spec: { containers: [{ name: "main", image: "example.com/tenant:1", resources }] },
}));
const pods = join(dirname(kubeconfig), "pods.json");
writeFileSync(pods, JSON.stringify({ apiVersion: "v1", kind: "List", items }));
// It returns once every Pod is ready.
applyExpecting("created", "-f", pods, "--timeout", "15m", "--kubeconfig", kubeconfig);

/** A false alarm exits with 1, which ends the trial. */
function medianMs(...flags: string[]): number {
  const plan = () => slipway("plan", "-f", bundle, "--kubeconfig", kubeconfig, ...flags).ms;
  return median(Array.from({ length: REPEATS }, plan));
}

const trial: RehearsalTrial = {
  ms: medianMs("--summary", "--rehearse"),
  planMs: medianMs("--summary"),
};
console.log(JSON.stringify(trial));
