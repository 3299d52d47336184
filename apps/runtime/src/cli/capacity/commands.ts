import type { Command } from "commander";
import {
  examples,
  outputOption,
  runs,
  wholeNumber,
  withClusterOptions,
  withTargetOptions,
} from "../options.js";

export function addCapacityCommands(program: Command): void {
  const capacity = program
    .command("capacity")
    .description("show the bookings of each pool on a time line")
    .argument("[pool]", "show only this CapacityPool")
    .option(
      "--span <duration>",
      "draw only this much time from now (default: up to the last booking)",
    )
    .addOption(outputOption("json", "html"));
  examples(capacity, "slipway capacity", "slipway capacity gpus --span 48h --context prod");
  runs(withTargetOptions(capacity), async () => (await import("./capacity.js")).capacity);

  const controller = program
    .command("controller")
    .summary("run the capacity controller for a real cluster")
    .description(
      "Book Reservations and gate their Jobs on a real cluster: the one that --kubeconfig or " +
        "--context names, or else that of the Pod it runs in.",
    )
    .option("--install-crds", "first create or update the CapacityPool and Reservation CRDs")
    .option(
      "--metrics-port <port>",
      "serve /metrics and /healthz on this port; 0 takes a free one",
      wholeNumber(0, 65535),
    )
    .option("--metrics-address <address>", "listen for them on this address", "127.0.0.1");
  examples(controller, "slipway controller --context prod --install-crds");
  runs(withClusterOptions(controller), async () => (await import("./controller.js")).controller);
}
