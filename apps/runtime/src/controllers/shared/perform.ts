import { ApiError, type Cluster, hasReason, type Kind, nameOf } from "@slipway/client";
import type { Action, Decision, EventAction, Live, Step, Write } from "./actions.js";
import type { EventQueue } from "./event-queue.js";

const MAX_BATCH = 128;

export type Performer = Readonly<{
  cluster: Cluster;
  events: EventQueue;
  fieldManager: string;
}>;

/** The decision was made from an object that has changed since. The cache now shows the change. */
export class StaleDecision extends Error {
  override readonly name = "StaleDecision";
}

type Failure = Readonly<{ write: Write; error: unknown }>;

/** Takes a decision's steps in order, and rejects with the first failure. */
export async function perform(decision: Decision, performer: Performer): Promise<void> {
  const failure = await takeSteps(decision.actions, performer);
  if (!failure) return;
  const { write, error } = failure;
  if (error instanceof ApiError) {
    // All that is in a terminating namespace is about to go, so there is nothing to try again.
    if (error.causes.some(({ reason }) => reason === "NamespaceTerminating")) return;
    await takeSteps(decision.ifRefused?.(write, error.message) ?? [], performer);
  }
  throw error;
}

async function takeSteps(steps: readonly Step[], performer: Performer) {
  for (const step of steps) {
    const actions = "verb" in step ? [step] : step;
    // A slow start: if a quota refuses the first Pod, the other 499 are never sent.
    for (let done = 0, size = 1; done < actions.length; size = Math.min(2 * size, MAX_BATCH)) {
      const batch = actions.slice(done, done + size);
      const failures = await Promise.all(batch.map((action) => take(action, performer)));
      const failure = failures.find(Boolean);
      if (failure) return failure;
      done += size;
    }
  }
  return undefined;
}

async function take(action: Action, performer: Performer): Promise<Failure | undefined> {
  const announce = (event: EventAction | undefined, slot: string, text: string) =>
    event &&
    performer.events.add({
      ...event,
      message: event.message.replaceAll(slot, () => text),
    });
  if (action.verb === "record") return void (await performer.events.add(action));
  try {
    const { metadata } = await send(action, performer);
    await announce(action.onSuccess, "{name}", metadata.name);
    return undefined;
  } catch (error) {
    if (await hasLostRace(action, error, performer)) {
      return { write: action, error: new StaleDecision((error as Error).message) };
    }
    if (error instanceof ApiError) await announce(action.onFailure, "{error}", error.message);
    return { write: action, error };
  }
}

async function send(write: Write, { cluster, fieldManager }: Performer): Promise<Live> {
  const kind = write.kind as Kind<Live, unknown>;
  const name = nameOf(write.object);
  switch (write.verb) {
    case "create":
      return cluster.create(kind, write.object, { fieldManager });
    case "replace": {
      // The server keeps the managed fields of an object that comes without any.
      const metadata = { ...write.object.metadata, managedFields: undefined };
      const options = { fieldManager, subresource: write.subresource };
      return cluster.replace(kind, { ...write.object, metadata }, options);
    }
    case "patch":
      return cluster.patch(kind, name, write.patch, {
        fieldManager,
        subresource: write.subresource,
      });
    case "delete": {
      const preconditions = { uid: write.object.metadata.uid };
      await cluster.delete(kind, name, { ...write.options, preconditions }).catch((error) => {
        if (!hasReason(error, "NotFound")) throw error;
      });
      return write.object;
    }
    case "confirm": {
      const live = await cluster.get(kind, name);
      if (live?.metadata.resourceVersion === write.object.metadata.resourceVersion) return live;
      throw new StaleDecision(`${kind.kind} ${name.name} has changed.`);
    }
  }
}

/** If another writer came first, this reads what it wrote, which puts that in the cache. */
async function hasLostRace(write: Write, error: unknown, { cluster }: Performer) {
  const reasons = write.verb === "create" ? ["AlreadyExists"] : ["Conflict", "NotFound"];
  const name = nameOf(write.object);
  if (!name.name || !hasReason(error, ...reasons)) return false;
  await cluster.get(write.kind, name);
  return true;
}
