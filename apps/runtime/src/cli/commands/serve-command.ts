import type { Command } from "commander";
import { examples, runs, stateOption, wholeNumber, workersOption } from "../options.js";

export function addServeCommand(program: Command): void {
  const serve = program
    .command("serve")
    .summary("serve the embedded control plane to kubectl, helm and other clients")
    .description("Serve the embedded control plane on loopback, and write DIR/kubeconfig.")
    .addOption(stateOption())
    .option("--port <port>", "listen on this port (default: a free one)", wholeNumber(0, 65535))
    .option("--in-memory", "start empty and store nothing")
    .option("--no-simulate", "do not mark workloads ready")
    .option("--log-requests", "log every request, not only those that the server fails")
    .addOption(workersOption());
  examples(serve, "slipway serve &", "KUBECONFIG=.slipway/kubeconfig kubectl get namespaces");
  runs(serve, async () => (await import("./serve.js")).serve);
}
