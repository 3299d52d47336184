import { randomUUID } from "node:crypto";
import { hostname } from "node:os";
import { type CallOptions, type Cluster, hasReason, timestamp } from "@slipway/client";
import { type Clock, messageOf, SlipwayError, sleep } from "@slipway/core";
import type { Journal } from "../journal.js";
import { HeldRecord, LAPSES_AFTER_MS } from "./held-record.js";
import { RecordError } from "./record-format.js";
import { isStale, type RecordStore, type Snapshot } from "./record-store.js";
import type { Lock, RecordContent } from "./state.js";
import { userOf } from "./user.js";

const POLL_MS = 250;

type LockContext = Readonly<{
  cluster: Cluster;
  clock: Clock;
  signal: AbortSignal;
  calls: CallOptions;
  journal: Journal;
  /** Ends the run, if the lock is lost. */
  abort(reason: unknown): void;
}>;

type LockRequest<Decision> = Readonly<{
  /**
   * Reads what it needs and writes nothing. It is called again if another run gets in between.
   * With no `content` in its answer, no lock is taken.
   */
  decide(found: RecordContent | undefined, hasWaited: boolean): Promise<Decision>;
  /** Creates the record's Namespace. False if that is not this run's to do. */
  createRecordNamespace?(decision: Decision): Promise<boolean>;
  isSoleClient?: boolean;
}>;

type Recorded = Readonly<{ content?: RecordContent }>;

/**
 * Waits until the record is free, decides what to do, and stores that together with the lock. The write
 * is conditional, so no other run has started since the reads on which the decision rests.
 */
export async function takeLock<Decision extends Recorded>(
  store: RecordStore,
  request: LockRequest<Decision>,
  context: LockContext,
): Promise<{ decision: Decision; record?: HeldRecord; user: string }> {
  const { cluster, clock, signal, calls } = context;
  let user: string | undefined;
  for (let round = 0; ; round++) {
    const first = await store.read(calls);
    const base = request.isSoleClient ? first : await untilFree(store, first, context);
    const decision = await request.decide(base?.content, round > 0 || base !== first);
    const { content } = decision;
    if (!content) return { decision, user: "" };

    user ??= await userOf(cluster, calls);
    const holder = `${user} on ${hostname()} (process ${process.pid})`;
    const sentAt = clock.now();
    const lock = { id: randomUUID(), holder, since: timestamp(sentAt), renewals: 0 };
    const stored = await store.write(base, { content, lock }, calls).catch(async (error) => {
      // Our own write may have arrived, with its reply lost.
      if (isStale(error, base)) return store.read(calls);
      if (lacksNamespace(error) && (await request.createRecordNamespace?.(decision)))
        return undefined;
      throw cannotWrite(store, error, signal);
    });
    if (stored?.lock?.id !== lock.id) continue;
    const acquisition = {
      snapshot: { ...stored, lock },
      sentAt,
      clock,
      signal,
      onLost: context.abort,
    };
    return { decision, record: new HeldRecord(store, acquisition), user };
  }
}

/**
 * The same for a dry run, which takes no lock and waits for none.
 * `createRecordNamespace` only says whether it would.
 */
export async function tryLock<Decision extends Recorded>(
  store: RecordStore,
  request: LockRequest<Decision>,
  { calls, journal, signal }: Pick<LockContext, "calls" | "journal" | "signal">,
): Promise<Decision> {
  const base = await store.read(calls);
  if (base?.lock && !request.isSoleClient) {
    journal.warn(`${describe(store, base.lock)}, so the objects may be changing`);
  }
  const decision = await request.decide(base?.content, false);
  const { content } = decision;
  if (!content) return decision;
  await store.write(base, { content }, { ...calls, dryRun: true }).catch(async (error) => {
    if (
      isStale(error, base) ||
      (lacksNamespace(error) && (await request.createRecordNamespace?.(decision)))
    )
      return;
    throw cannotWrite(store, error, signal);
  });
  return decision;
}

/** The record once it has no lock, or one that has lapsed. */
async function untilFree(store: RecordStore, first: Snapshot | undefined, context: LockContext) {
  const { clock, signal, calls, journal } = context;
  let found = first;
  let seen: { lock: Lock; at: number } | undefined;
  while (found?.lock) {
    const { lock } = found;
    if (lock.id !== seen?.lock.id) journal.note(`Waiting, since ${describe(store, lock)}.`);
    if (lock.id !== seen?.lock.id || lock.renewals !== seen.lock.renewals) {
      seen = { lock, at: clock.now() };
    }
    try {
      await sleep(POLL_MS, context);
      // A slow reply shows the lock as it was when it was asked for, at the earliest.
      const hasLapsed = clock.now() - seen.at >= LAPSES_AFTER_MS;
      found = await store.read(calls);
      if (hasLapsed && found?.lock?.id === lock.id && found.lock.renewals === lock.renewals) {
        journal.warn(
          `${lock.holder} has not renewed the lock for ${LAPSES_AFTER_MS / 1000}s, so it has lapsed`,
        );
        return found;
      }
    } catch (error) {
      if (!signal.aborted) throw error;
      throw new SlipwayError(
        "LOCKED",
        `${messageOf(signal.reason)} Nothing was written, since ${describe(store, lock)}.`,
      );
    }
  }
  return found;
}

function describe(store: RecordStore, { holder, since }: Lock): string {
  return `the lock in ${store.title} has been held by ${holder} since ${since}`;
}

function lacksNamespace(error: unknown): boolean {
  if (hasReason(error, "NotFound")) return true;
  return (
    hasReason(error, "Forbidden") &&
    error.causes.some(({ reason }) => reason === "NamespaceTerminating")
  );
}

function cannotWrite(store: RecordStore, error: unknown, signal: AbortSignal): unknown {
  if (error instanceof RecordError || signal.aborted) return error;
  const advice = lacksNamespace(error)
    ? "Add --create-namespace, or choose another namespace with --record-namespace"
    : "Choose its namespace with --record-namespace";
  return new RecordError(`Cannot write ${store.title}: ${messageOf(error)}. ${advice}.`);
}
