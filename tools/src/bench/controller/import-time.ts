import { execFileSync } from "node:child_process";
import { repositoryPath } from "../../paths.js";
import { times } from "../inputs.js";
import type { BenchLine } from "../line.js";
import { median } from "../measure.js";

export const IMPORT_CASE = "import client and controller";
const ROUNDS = 9;

const KUBECONFIG = JSON.stringify({
  "current-context": "a",
  clusters: [{ name: "a", cluster: { server: "https://127.0.0.1" } }],
  contexts: [{ name: "a", context: { cluster: "a" } }],
});

const OURS = `const [client] = await Promise.all(
  ["@slipway/client", "@slipway/client/kinds", "@slipway/controller"].map((name) => import(name)));`;
/** It loads TLS and YAML, and sends nothing. */
const CONNECTED = `${OURS} await client.connect({ kubeconfig: '${KUBECONFIG}' });`;
const PEER = 'await import("@kubernetes/client-node");';

function timeInNewProcess(code: string): number {
  const script = `const start = performance.now(); ${code} console.log(String(performance.now() - start));`;
  const args = ["--input-type=module", "-e", script];
  return Number(execFileSync(process.execPath, args, { cwd: repositoryPath("apps/runtime") }));
}

export function measureImport(): BenchLine {
  const rounds = times(ROUNDS, () => ({
    ours: timeInNewProcess(OURS),
    connected: timeInNewProcess(CONNECTED),
    peer: timeInNewProcess(PEER),
  }));
  const typical = (side: keyof (typeof rounds)[number]) => median(rounds.map((it) => it[side]));
  const [ours, peer] = [typical("ours"), typical("peer")];
  return {
    case: IMPORT_CASE,
    unit: "ms",
    ours,
    peer,
    peerName: "@kubernetes/client-node",
    ratio: peer / ours,
    withConnectMs: typical("connected"),
  };
}
