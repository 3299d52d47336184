// Runs the controller as the Go peer is run: it takes a kubeconfig, a number of workers and a
// namespace, and answers each line of stdin with a report. The line "heap" asks for a collection first.
import { createInterface } from "node:readline";
import { connect } from "@slipway/client";
import { run } from "@slipway/controller";
import { widgetController } from "./widgets.js";

const [kubeconfig, workers, namespace = ""] = process.argv.slice(2);
const reconciled = new Set<string>();
const stop = new AbortController();

createInterface({ input: process.stdin })
  .on("line", (line) => {
    if (line === "heap") globalThis.gc?.();
    const heapBytes = process.memoryUsage().heapUsed;
    console.log(JSON.stringify({ reconciled: reconciled.size, heapBytes }));
  })
  .on("close", () => stop.abort());

await run([widgetController(Number(workers), (name) => reconciled.add(name))], {
  cluster: await connect({ kubeconfig }),
  signal: stop.signal,
  cache: { namespaces: [namespace] },
  log: ({ level, msg }) => level !== "info" && console.error(msg),
});
