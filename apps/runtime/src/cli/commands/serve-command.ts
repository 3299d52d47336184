import { type Command, InvalidArgumentError } from "commander";
import {
  examples,
  nodesOption,
  runs,
  stateOption,
  wholeNumber,
  workersOption,
} from "../options.js";

function addService(text: string, earlier: Record<string, number> = {}): Record<string, number> {
  const [, name, port] = /^(.+\/.+)=(\d+)$/.exec(text) ?? [];
  if (!name) throw new InvalidArgumentError("Write it as NAMESPACE/NAME=PORT.");
  return { ...earlier, [name]: Number(port) };
}

export function addServeCommand(program: Command): void {
  const serve = program
    .command("serve")
    .summary("serve the embedded control plane to kubectl, helm and other clients")
    .description("Serve the embedded control plane on loopback, and write DIR/kubeconfig.")
    .addOption(stateOption())
    .option("--port <port>", "listen on this port (default: a free one)", wholeNumber(0, 65535))
    .option("--in-memory", "start empty and store nothing")
    .addOption(nodesOption())
    .option("--test-api", "let the admin inject faults and read the request log, under /slipway/")
    .option("--no-simulate", "do not mark workloads ready")
    .option(
      "--service <ns/name=port>",
      "call the webhooks behind a Service at this loopback port (repeatable)",
      addService,
    )
    .option("--log-requests", "log every request, not only those that the server fails")
    .addOption(workersOption());
  examples(serve, "slipway serve &", "KUBECONFIG=.slipway/kubeconfig kubectl get namespaces");
  runs(serve, async () => (await import("./serve.js")).serve);
}
