import type { Cluster } from "@slipway/client";
import type { Clock } from "@slipway/core";
import type { Journal } from "../journal.js";
import type { Diagnoses } from "./diagnosis/diagnoses.js";
import type { Waiter } from "./waiter.js";

/** What it takes to wait for an object. The signal aborts when the run ends. */
export type WaitContext = Readonly<{
  cluster: Cluster;
  clock: Clock;
  signal: AbortSignal;
  waiter: Waiter;
  diagnoses: Diagnoses;
  journal: Journal;
}>;
