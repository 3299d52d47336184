import { type Kind, nameOf, type Resource, splitApiVersion, timestamp } from "@slipway/client";
import { type JsonObject, messageOf } from "@slipway/core";
import { millisecondsOf } from "../duration.js";
import { withDefaults } from "../kinds/defaults.js";
import { definitionOf } from "../kinds/definition.js";
import { keyedContext } from "../loop/context.js";
import { isRoutine, type Surroundings } from "../loop/loop.js";
import { Reads } from "../loop/reads.js";
import { checkResult, type Optional } from "../loop/result.js";
import { anyObject, anyText, duration, listOf, oneOf, shape, text } from "../options.js";
import { cloneOf, copyOf, type Live } from "../resources.js";
import { Children } from "./children.js";
import { type EventInput, EventRecorder } from "./events.js";
import { controllerOf } from "./intent.js";
import { Predictor } from "./predictor.js";
import { failureOf, nextStatus, type Report } from "./status.js";
import { Subject } from "./subject.js";
import type { Context, Result } from "./types.js";

export type ObjectPlan = Readonly<{
  kind: Kind;
  owns: readonly Resource[];
  manager: string;
  finalizer: string;
  reconcile: (object: Live, context: Context) => Optional<Result>;
  finalize: ((object: Live, context: Context) => unknown) | undefined;
}>;

const condition = shape(
  { type: text, status: oneOf(true, false, "True", "False", "Unknown") },
  // The last two are those of a condition that was read, and are ignored.
  { reason: anyText, message: anyText, lastTransitionTime: anyText, observedGeneration: () => {} },
);
const objectResult = shape(
  {},
  { status: anyObject, conditions: listOf(condition), requeueAfter: duration },
);
const checkEvent = shape({ reason: text, message: anyText }, { type: oneOf("Normal", "Warning") });

/** Takes the objects of one kind through finalizer, reconcile, pruning, status and Events. */
export class ObjectReconciler {
  readonly #plan: ObjectPlan;
  readonly #surroundings: Surroundings;
  readonly #reads: Reads;
  readonly #predictor: Predictor;
  readonly #events: EventRecorder;
  // Our own write of a status or finalizer must not requeue its object: that would double the work,
  // and let a failure skip its backoff. Its event may come before its reply, so the events of a key
  // in work are judged when the work ends.
  readonly #inWork = new Set<string>();
  readonly #reconciled = new WeakSet<Live>();

  constructor(plan: ObjectPlan, surroundings: Surroundings) {
    const { cluster, view, enqueue } = surroundings;
    this.#plan = plan;
    this.#surroundings = surroundings;
    this.#reads = new Reads(view, enqueue, plan.kind);
    this.#predictor = new Predictor(cluster, plan.manager);
    this.#events = new EventRecorder(surroundings, plan.manager);

    const informer = view.informer(plan.kind);
    informer.subscribe(({ key, previous, current }) => {
      if (previous && previous.metadata.uid !== current?.metadata.uid) {
        this.#events.forget(previous);
      }
      const shown = informer.get(key);
      if (!this.#inWork.has(key) && !(shown && this.#reconciled.has(shown))) enqueue(key);
    });
    for (const owned of plan.owns) {
      view.informer(owned).subscribe(({ previous, current }) => {
        for (const child of [previous, current]) if (child) this.#enqueueOwner(child);
      });
    }
  }

  async reconcile(key: string, failures: number): Promise<number | undefined> {
    const { cluster, view, enqueue } = this.#surroundings;
    const { kind, manager } = this.#plan;
    const informer = view.informer(kind);
    this.#reads.reset(key);
    const object = informer.get(key);
    if (!object) return undefined;

    const subject = new Subject(object, { cluster, kind, informer, manager });
    const events: EventInput[] = [];
    this.#inWork.add(key);
    try {
      return await this.#pass(key, subject, events);
    } catch (error) {
      if (!isRoutine(error, failures)) await this.#show(error, subject, events);
      throw error;
    } finally {
      for (const event of events) await this.#events.record(object, event);
      this.#inWork.delete(key);
      const shown = informer.get(key);
      if (!shown) this.#events.forget(object);
      if (shown?.metadata.resourceVersion !== subject.object.metadata.resourceVersion) enqueue(key);
      else this.#reconciled.add(shown);
    }
  }

  async #pass(key: string, subject: Subject, events: EventInput[]): Promise<number | undefined> {
    const { reconcile, finalize, finalizer } = this.#plan;
    const { finalizers = [], deletionTimestamp } = subject.object.metadata;
    const { context, children } = this.#contextFor(key, subject.object, events);
    async function call<Value>(handler: (object: Live, context: Context) => Value) {
      try {
        return await handler(cloneOf(subject.object), context);
      } finally {
        await children.settle();
      }
    }

    if (deletionTimestamp) {
      if (!finalizers.includes(finalizer)) return undefined;
      if (finalize) await call(finalize);
      await subject.removeFinalizer(finalizer);
      return undefined;
    }
    // The finalizer comes first, so that nothing is made which a deletion could leave behind.
    const needsFinalizer = finalize && !finalizers.includes(finalizer);
    if (needsFinalizer && !(await subject.addFinalizer(finalizer))) return undefined;

    const result = (await call(reconcile)) ?? undefined;
    checkResult(objectResult, result);
    for (const { kind, metadata } of await children.prune()) {
      context.log.info(`Deleted the ${kind} ${metadata.name}, which is no longer applied.`);
    }
    await this.#report(subject, this.#reportOf(result?.status, result?.conditions));
    return millisecondsOf(result?.requeueAfter);
  }

  #contextFor(key: string, owner: Live, events: EventInput[]) {
    const { cluster, view } = this.#surroundings;
    const { manager, owns } = this.#plan;
    const waitFor = (kind: Resource, live: Live) => void this.#reads.get(key, kind, nameOf(live));
    const predictor = this.#predictor;
    const children = new Children(owner, { cluster, view, predictor, manager, owns, waitFor });
    const context: Context = {
      ...keyedContext(this.#surroundings, this.#reads, key, owner.metadata.namespace ?? ""),
      apply: ((kind: Resource, child: object) => children.apply(kind, child)) as Context["apply"],
      keep: () => children.keep(),
      event(event) {
        checkEvent(event, "context.event()");
        events.push(event);
      },
    };
    return { context, children };
  }

  /** The status as the server will store it, so that an unchanged one is seen to be so. */
  #reportOf(given: JsonObject | undefined, conditions: Report["conditions"]): Report {
    if (!given) return { conditions };
    const schema = definitionOf(this.#plan.kind)?.statusSchema;
    return { status: withDefaults(copyOf(given), schema) as JsonObject, conditions };
  }

  #report(subject: Subject, report: Report): Promise<boolean> | false {
    const { kind, manager } = this.#plan;
    const hasGenerations = definitionOf(kind) !== undefined;
    if (!hasGenerations && !report.status && !report.conditions) return false;
    const { generation } = subject.object.metadata;
    const time = timestamp(this.#surroundings.clock.now());
    const occasion = { manager, generation, time, hasGenerations };
    return subject.writeStatus((live) => nextStatus(live, report, occasion));
  }

  /** The status of a kind that we did not define is another's, so there an Event must do. */
  async #show(error: unknown, subject: Subject, events: EventInput[]): Promise<void> {
    const { signal, log } = this.#surroundings;
    if (signal.aborted) return;
    const failure = failureOf(error);
    let isNews = true;
    try {
      if (definitionOf(this.#plan.kind)) isNews = await this.#report(subject, { failure });
    } catch (cause) {
      log.warn(`Cannot show a failure in the status: ${messageOf(cause)}`, { error: cause });
    }
    if (isNews) events.push({ type: "Warning", reason: failure.reason, message: failure.message });
  }

  #enqueueOwner(child: Live): void {
    const { kind, group, namespaced } = this.#plan.kind;
    const owner = controllerOf(child);
    if (owner?.kind !== kind || splitApiVersion(owner.apiVersion).group !== group) return;
    this.#surroundings.enqueue(`${namespaced ? child.metadata.namespace : ""}/${owner.name}`);
  }
}
