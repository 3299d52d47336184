import { timestamp } from "@slipway/client";
import type { EncodedUse, Entry, PoolSpec, Refusal } from "../api/kinds.js";
import { openWindow } from "../api/windows.js";
import { SpecError } from "../errors.js";
import { PastUse } from "../policy/past-use.js";
import { type Policy, readPolicy } from "../policy/policy.js";
import { type Applicant, type Candidate, Desk } from "./desk.js";
import { explainOvercommit } from "./overcommit.js";
import { readRequest } from "./request.js";
import { readSupply, type Supply } from "./supply.js";
import { wholeSeconds } from "./times.js";

export type BookingTask = Readonly<{
  spec: PoolSpec;
  entries: readonly Entry[];
  /** The entries that are leaving the ledger. */
  retired: readonly Entry[];
  past: EncodedUse | undefined;
  /** Oldest first. */
  applicants: readonly Applicant[];
  now: number;
}>;

export type BookingResult = Readonly<{
  /** In the order booked. Each replaces any entry with its uid. */
  booked: Entry[];
  refused: [uid: string, refusal: Refusal][];
  /** Takes the place of the ledger's. */
  past: EncodedUse | undefined;
  /** What is wrong with the pool's spec. Nothing is booked until it is mended. */
  problem?: string;
  overcommit?: string;
  /** When the passing of time may change a refusal or the overcommit, in epoch ms, or infinity. */
  validUntil: number;
}>;

/** Answers each applicant. What is booked already is never moved, except by its own edit. */
export async function book(task: BookingTask): Promise<BookingResult> {
  const now = wholeSeconds(task.now);
  const past = new PastUse(task.past);
  if (task.spec.policy) for (const entry of task.retired) past.add(entry, now);
  let supply: Supply;
  let policy: Policy;
  try {
    supply = readSupply(task.spec);
    policy = readPolicy(supply);
  } catch (error) {
    return { ...refuseAll(task.applicants, refusalFrom(error).message), past: past.encode() };
  }

  past.trim(policy, now);
  const desk = new Desk({ supply, policy, entries: task.entries, past, now });
  const { candidates, refused } = await readRequests(task, supply, now);
  const unplaced = desk.serve(candidates);
  const overcommit = explainOvercommit(supply, desk.use, now);
  let validUntil = overcommit?.until ?? Infinity;
  // Only now, so that no refusal suggests a start that a later applicant has taken.
  for (const candidate of unplaced) {
    const { refusal, until } = desk.explain(candidate);
    refused.push([candidate.applicant.uid, refusal]);
    validUntil = Math.min(validUntil, until);
  }

  const { booked } = desk;
  // Trimming alone is not worth a write, and would have two controllers write in turn.
  const isWritten = booked.length + task.retired.length > 0;
  past.trim(policy, now);
  const outcome = { booked, refused, past: isWritten ? past.encode() : task.past };
  return { ...outcome, overcommit: overcommit?.message, validUntil };
}

async function readRequests({ entries, applicants }: BookingTask, supply: Supply, now: number) {
  const byUid = new Map(entries.map((entry) => [entry.uid, entry]));
  const refused: BookingResult["refused"] = [];
  const candidates: Candidate[] = [];
  for (const applicant of applicants) {
    const { uid, spec, hasWaited } = applicant;
    const held = byUid.get(uid);
    const open = held && openWindow(held.windows, timestamp(now));
    const circumstances = { supply, now, hasWaited, openSince: open && Date.parse(open.start) };
    try {
      candidates.push({ applicant, held, request: await readRequest(spec, circumstances) });
    } catch (error) {
      refused.push([uid, refusalFrom(error)]);
    }
  }
  return { candidates, refused };
}

function refusalFrom(error: unknown): Refusal {
  if (error instanceof SpecError) return { reason: error.code, message: error.message };
  throw error;
}

function refuseAll(applicants: readonly Applicant[], problem: string) {
  const message = `The pool cannot be used until it is mended. Its ${problem}`;
  const refusal: Refusal = { reason: "PoolNotReady", message };
  const refused = applicants.map(({ uid }): [string, Refusal] => [uid, refusal]);
  return { booked: [], refused, problem, validUntil: Infinity };
}
