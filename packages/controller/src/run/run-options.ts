import { randomUUID } from "node:crypto";
import { hostname } from "node:os";
import type { Cluster } from "@slipway/client";
import { type Clock, systemClock } from "@slipway/core";
import { type CacheOptions, cacheOptions } from "../cache/shared-cache.js";
import { type Duration, millisecondsOf } from "../duration.js";
import { DefinitionError } from "../errors.js";
import { ENVIRONMENT, installationId, installationOf } from "../installation.js";
import { jitterOf } from "../jitter.js";
import { createLogger, type LogEntry, printEntry } from "../log.js";
import {
  anyObject,
  anyText,
  type Check,
  callable,
  duration,
  flag,
  having,
  port,
  shape,
  text,
} from "../options.js";
import { type Controller, plansOf } from "../plan.js";
import { resourceName } from "../resources.js";
import { type ServingOptions, servingOptions } from "../webhooks/options.js";
import type { Timing } from "./leader-election.js";

export type Endpoint = Readonly<{
  /** 0 takes any free port. */
  port: number;
  /** Default: every interface in a Pod, and loopback elsewhere. */
  host?: string | undefined;
}>;

export type ElectionOptions = Readonly<{
  /** Must be unique. Default: the host's name and a random part. */
  identity?: string;
  /** How long the others wait after the last renewal. Default: 15 s. */
  leaseDuration?: Duration;
  /** How long after its last renewal the holder stops work. Default: two thirds of that. */
  renewDeadline?: Duration;
  /** The time between renewals, and between a candidate's looks. Default: a fifth of that. */
  retryPeriod?: Duration;
}>;

type Environment = Readonly<Record<string, string | undefined>>;

export interface RunOptions {
  readonly cluster: Cluster;
  /** Stops the run. By default SIGTERM or SIGINT does. */
  readonly signal?: AbortSignal | undefined;
  /** Reconcile only while holding a Lease in the connection's namespace. Default: false. */
  readonly leaderElection?: boolean | ElectionOptions | undefined;
  /** Names the Lease and the webhooks' objects. Default: after the controllers' kinds. */
  readonly id?: string | undefined;
  readonly cache?: CacheOptions | undefined;
  readonly webhooks?: ServingOptions | undefined;
  /** Serves `/healthz` and `/readyz`. */
  readonly health?: Endpoint | undefined;
  /** Serves `/metrics` as well as those two. `extra` gives more of Prometheus' text. */
  readonly metrics?: (Endpoint & Readonly<{ extra?: () => string | Promise<string> }>) | undefined;
  /** How long the work in hand may go on after the stop, before its signal aborts. Default: 25 s. */
  readonly drainTimeout?: Duration | undefined;
  /** Ends a drain at once when it aborts: the work in hand is aborted, and not waited for. */
  readonly cutOff?: AbortSignal | undefined;
  /** Default: a line of JSON on stderr for each entry. */
  readonly log?: ((entry: LogEntry) => void) | undefined;
  readonly clock?: Clock | undefined;
  /** Makes the jitter of retries the same in every run, for tests. */
  readonly seed?: string | undefined;
  /** Where the settings of the generated Deployment are read from. Default: `process.env`. */
  readonly env?: Environment | undefined;
}

const electionShape = shape(
  {},
  { identity: text, leaseDuration: duration, renewDeadline: duration, retryPeriod: duration },
);
const leaderElection: Check = (value, path) =>
  (typeof value === "object" ? electionShape : flag)(value, path);

const checkOptions = shape(
  { cluster: having("what connect() resolves to", "watch") },
  {
    signal: having("an AbortSignal", "throwIfAborted"),
    leaderElection,
    id: installationId,
    cache: cacheOptions,
    webhooks: servingOptions,
    health: shape({ port }, { host: text }),
    metrics: shape({ port }, { host: text, extra: callable }),
    drainTimeout: duration,
    cutOff: having("an AbortSignal", "throwIfAborted"),
    seed: anyText,
    log: callable,
    env: anyObject,
    clock: having("a Clock", "setTimer"),
  },
);

/** Within the 30 seconds that Kubernetes gives a Pod to stop. */
const DRAIN_MS = 25_000;

export type Settings = ReturnType<typeof settingsOf>;

/** Checks what `run` was given, and fills in the rest from the environment and the defaults. */
export function settingsOf(controllers: readonly Controller[], options: RunOptions) {
  const plans = plansOf(controllers, "run(controllers)");
  checkOptions(options, "run()");
  const cached = plans.flatMap(({ loop }) => loop?.cached ?? []);
  for (const [index, { kind }] of (options.cache?.selectors ?? []).entries()) {
    if (cached.some((it) => resourceName(it) === resourceName(kind))) continue;
    const problem = `no controller reads ${kind.kind}.`;
    throw new DefinitionError(`run().cache.selectors[${index}].kind`, problem);
  }
  const { cluster, clock = systemClock, env = process.env, webhooks } = options;
  const election = options.leaderElection ?? env[ENVIRONMENT.leaderElection] === "true";
  const namespaces = options.cache?.namespaces ?? env[ENVIRONMENT.namespaces]?.split(",");
  const certificateFolder = env[ENVIRONMENT.certificateFolder];
  return {
    plans,
    cluster,
    clock,
    jitter: jitterOf(options.seed),
    cutOff: options.cutOff,
    installation: installationOf(plans, options.id),
    log: createLogger(options.log ?? printEntry, clock),
    election: election === false ? undefined : electionOf(election === true ? {} : election),
    cache: { ...options.cache, namespaces },
    webhooks: { ...webhooks, certificate: webhooks?.certificate ?? certificateFolder },
    health: options.health ?? endpointIn(env, ENVIRONMENT.healthPort),
    metrics: options.metrics ?? endpointIn(env, ENVIRONMENT.metricsPort),
    extraMetrics: options.metrics?.extra,
    drainMs: millisecondsOf(options.drainTimeout) ?? DRAIN_MS,
  };
}

function endpointIn(env: Environment, variable: string): Endpoint | undefined {
  const value = env[variable];
  if (!value) return undefined;
  port(/^\d+$/.test(value) ? Number(value) : value, variable);
  return { port: Number(value) };
}

function electionOf(options: ElectionOptions): Timing & Readonly<{ identity: string }> {
  const leaseMs = millisecondsOf(options.leaseDuration) ?? 15_000;
  const renewDeadlineMs = millisecondsOf(options.renewDeadline) ?? (leaseMs * 2) / 3;
  const retryMs = millisecondsOf(options.retryPeriod) ?? renewDeadlineMs / 5;
  if (!(0 < retryMs && retryMs < renewDeadlineMs && renewDeadlineMs < leaseMs)) {
    const problem = "expected 0 < retryPeriod < renewDeadline < leaseDuration";
    const got = `got ${retryMs}, ${renewDeadlineMs} and ${leaseMs} ms`;
    throw new DefinitionError("run().leaderElection", `${problem}, ${got}.`);
  }
  const { identity = `${hostname()}_${randomUUID()}` } = options;
  return { identity, leaseMs, renewDeadlineMs, retryMs };
}
