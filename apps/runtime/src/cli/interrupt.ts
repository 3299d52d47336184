import { setMaxListeners } from "node:events";
import { SlipwayError } from "@slipway/core";

/** Under npm, one Ctrl-C often arrives twice within a few milliseconds. */
const ECHO_MS = 500;
const FORCED_EXIT = 130;

/** Aborts with an `INTERRUPTED` error on SIGINT or SIGTERM. A second one ends the process at once. */
export function interruptSignal(): AbortSignal {
  const controller = new AbortController();
  setMaxListeners(0, controller.signal);
  let firstAt: number | undefined;
  const onSignal = (): void => {
    firstAt ??= performance.now();
    if (performance.now() - firstAt > ECHO_MS) process.exit(FORCED_EXIT);
    controller.abort(new SlipwayError("INTERRUPTED", "Interrupted."));
  };
  process.on("SIGINT", onSignal).on("SIGTERM", onSignal);
  return controller.signal;
}
