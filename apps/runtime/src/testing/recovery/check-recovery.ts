import { ConfigMap } from "@slipway/client/kinds";
import type { Controller, LogEntry } from "@slipway/controller";
import { messageOf, SlipwayError } from "@slipway/core";
import { badUsage } from "../checks.js";
import type { ControlPlane } from "../control-plane.js";
import { controlPlaneOf } from "../control-plane-of.js";
import { type ControlPlaneOptions, checkOptions } from "../options.js";
import { openRig, type Rig, startOf } from "../rig.js";
import { comparerFor } from "./compare.js";
import { type Disturbance, type DisturbedWrite, Disturber, type Write } from "./disturber.js";
import { outcomeOf, type Shape } from "./outcome.js";

/** After the scenario, so that what a controller has put off still happens. */
const AFTERMATH = "5m";
/** Each write costs three runs, each as long as the scenario. */
const MAX_WRITES = 1000;
/** Keeps the weekday and the time of day, on which a controller may depend. */
const WEEK_MS = 7 * 24 * 3_600_000;

const DISTURBANCES: Readonly<Record<Disturbance, string>> = {
  crash: "a crash after",
  "lost-reply": "a lost reply to",
  "stale-caches": "stale caches across",
};

export interface RecoveryOptions
  extends Omit<ControlPlaneOptions, "controllers" | "state" | "virtualTime"> {
  /** Called for each start and each restart, so that nothing in memory survives a crash. */
  controllers(): readonly Controller[];
  /** What a user does. It runs many times, each on a new control plane, and may assert. */
  scenario(plane: ControlPlane): unknown;
  /** Time is always virtual. By default it starts now. */
  readonly virtualTime?: true | Date;
}

type Run = Readonly<{
  writes: readonly Write[];
  disturbed: Write | undefined;
  /** The controllers' last logged error. */
  complaint: string | undefined;
}> &
  (Readonly<{ outcome: Shape[] }> | Readonly<{ error: unknown }>);

/**
 * Runs a scenario undisturbed. Then, for each write of the controllers, runs it again with a crash after
 * that write, with its reply lost, and with stale caches. Rejects with `NOT_RECOVERED` if a run ends otherwise.
 */
export async function checkRecovery(options: RecoveryOptions): Promise<{ runs: number }> {
  const { controllers, scenario, virtualTime = true, ...rest } = options ?? {};
  if (typeof controllers !== "function" || typeof scenario !== "function") {
    throw badUsage(
      "checkRecovery() needs two functions: controllers, which gives a list, and scenario.",
    );
  }
  checkOptions({ ...rest, virtualTime }, "checkRecovery()");
  if ("state" in rest || !virtualTime) {
    throw badUsage("checkRecovery() runs in memory, on virtual time.");
  }
  const start = startOf(virtualTime);
  const usual = { ...options, seed: options.seed ?? "recovery", virtualTime: new Date(start) };

  // The second has other uids, times and versions, which shows what depends on those.
  const first = await runOnce(usual);
  if ("error" in first) throw first.error;
  const other = { ...usual, seed: `${usual.seed} again`, virtualTime: new Date(start + WEEK_MS) };
  const second = await runOnce(other, { prelude: shiftVersions });
  if ("error" in second) throw second.error;
  checkWriteCount(first.writes.length);

  const differencesFrom = comparerFor(first.outcome, second.outcome);
  let runs = 2;
  for (const { id: writeId } of first.writes) {
    for (const disturbance of Object.keys(DISTURBANCES) as Disturbance[]) {
      const run = await runOnce(usual, { toDisturb: { disturbance, writeId } });
      runs++;
      const differences = "error" in run ? [messageOf(run.error)] : differencesFrom(run.outcome);
      if (differences.length > 0) {
        throw notRecovered(run, disturbance, first.writes, writeId, differences);
      }
    }
  }
  return { runs };
}

async function runOnce(
  { controllers, scenario, log, ...options }: RecoveryOptions,
  {
    toDisturb,
    prelude,
  }: Readonly<{ toDisturb?: DisturbedWrite; prelude?: (rig: Rig) => Promise<void> }> = {},
): Promise<Run> {
  options.signal?.throwIfAborted();
  let complaint: string | undefined;
  function listen(entry: LogEntry): void {
    if (entry.level === "error") complaint = entry.msg;
    log?.(entry);
  }
  const rig = await openRig({ ...options, controllers: controllers(), log: listen });
  const plane = controlPlaneOf(rig);
  const disturber = new Disturber(rig, controllers, toDisturb);
  const stopNudging = toDisturb && rig.settler.nudgeWith(disturber.nudge);
  let end: { outcome: Shape[] } | { error: unknown };
  try {
    await prelude?.(rig);
    await rig.install(disturber.process());
    await scenario(plane);
    await plane.advance(AFTERMATH);
    await disturber.restarted;
    // A disturbed run may rightly never send the request that a fault waits for.
    if (!toDisturb) rig.traffic.checkAllMet();
    end = { outcome: outcomeOf(rig.embedded.engine) };
  } catch (error) {
    end = { error };
  }
  await stopNudging?.();
  await rig.close();
  options.signal?.throwIfAborted();
  return { ...end, writes: disturber.writes, disturbed: disturber.met, complaint };
}

async function shiftVersions({ embedded: { cluster } }: Rig): Promise<void> {
  await cluster.create(ConfigMap, { metadata: { name: "prelude" } });
  await cluster.delete(ConfigMap, "prelude");
}

function checkWriteCount(count: number): void {
  if (count === 0) {
    throw badUsage("The controllers wrote nothing in this scenario, so there is nothing to check.");
  }
  if (count <= MAX_WRITES) return;
  throw badUsage(
    `The controllers made ${count} writes, and the limit is ${MAX_WRITES}. Split the scenario.`,
  );
}

function notRecovered(
  run: Run,
  disturbance: Disturbance,
  writes: readonly Write[],
  writeId: string,
  differences: readonly string[],
): SlipwayError {
  const position = writes.findIndex(({ id }) => id === writeId);
  const { verb, resource, subresource, namespace, name } = (
    run.disturbed ?? (writes[position] as Write)
  ).info;
  const path = (...parts: string[]) => parts.filter(Boolean).join("/");
  const write = `${verb} ${path(resource, subresource)} ${path(namespace, name || "*")}`;
  const lines = [
    `Not recovered from ${DISTURBANCES[disturbance]} write ${position + 1} of ${writes.length}, ${write}:`,
    ...differences.map((difference) => `  ${difference}`),
    ...(run.complaint ? [`The controllers' last error: ${run.complaint}`] : []),
  ];
  return new SlipwayError(
    "NOT_RECOVERED",
    lines.join("\n"),
    "error" in run ? { cause: run.error } : {},
  );
}
