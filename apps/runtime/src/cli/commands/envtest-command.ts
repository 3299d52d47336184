import type { Command } from "commander";
import { examples, runs } from "../options.js";

export function addEnvtestCommand(program: Command): void {
  const envtest = program
    .command("envtest")
    .summary("run a Go operator's envtest suite on Slipway")
    .description(
      "Write launchers that stand in for kube-apiserver and etcd, and print their folder. " +
        "With SLIPWAY_NODES, the suite gets controllers, a scheduler and so many simulated Nodes.",
    );
  examples(
    envtest,
    "KUBEBUILDER_ASSETS=$(slipway envtest) go test ./...",
    "SLIPWAY_NODES=3 KUBEBUILDER_ASSETS=$(slipway envtest) go test ./...",
  );
  runs(envtest, async () => (await import("./envtest.js")).envtest);
}
