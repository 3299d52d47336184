import { checkOptions, invalidArgument, isJsonObject } from "@slipway/core";
import { DependencyGraph } from "./graph.js";
import type { Schedule } from "./schedule.js";

/** `group` is the API group, which is empty for the core one. */
export type GroupKind = Readonly<{ group: string; kind: string }>;

export type ResourceRef = GroupKind & Readonly<{ namespace: string; name: string }>;

/** Where a resource was declared. */
export type ManifestRef = Readonly<{ source: string; index: number }>;

export type Resource = Readonly<{
  ref: ResourceRef;
  manifestRef: ManifestRef;
  /** Default 0. */
  readinessGroup?: number;
  /** For a CRD, the kind that it defines. */
  defines?: GroupKind;
  /** Its text, which by default decides between two resources with one ref. */
  manifest?: string;
}>;

export type ResourceState = Readonly<{
  reconciled: boolean;
  deleted: boolean;
  /** When it became ready, in epoch ms. Absent while it is not ready. */
  readyAt?: number;
}>;

export type ResourceTreeDump = Record<
  string,
  { ready: boolean; reconciled: boolean; dependencies: string[]; dependents: string[] }
>;

type Report = ResourceState & Readonly<{ ownerDeleting: boolean }>;

/** Collects resources, and settles which one stands for a ref that is declared more than once. */
export class ResourceTreeBuilder<R extends Resource = Resource> {
  /** The winners, in the order in which they were added. */
  readonly #resources = new Map<string, R>();
  readonly #compare: (a: R, b: R) => number;

  /** Of two resources with one ref, the greater by `compare` wins; on a tie, the later. */
  constructor(options: { compare?: (a: R, b: R) => number } = {}) {
    checkOptions(options, { compare: "function" });
    this.#compare = options.compare ?? compareManifests;
  }

  add(resource: R): this {
    const id = refId(resource?.ref);
    checkOptions<Resource>(resource, { manifest: "string" });
    const rival = this.#resources.get(id);
    if (rival && this.#losesTo(resource, rival)) return this;
    this.#resources.delete(id);
    this.#resources.set(id, resource);
    return this;
  }

  /** Fails if a CRD is in a later readiness group than one of its resources. */
  build(): ResourceTree<R> {
    return new ResourceTree([...this.#resources.values()]);
  }

  #losesTo(resource: R, rival: R): boolean {
    const order = this.#compare(resource, rival);
    if (typeof order === "number" || typeof order === "bigint") return order < 0;
    // With `a > b` for a comparison, the later would always win.
    throw invalidArgument("What compare returns", "a number", order);
  }
}

/** Says which resources of one set may be worked on now, and whom to wake when one is ready. */
export class ResourceTree<R extends Resource = Resource> {
  readonly #byRef = new Map<string, R>();
  readonly #byManifest = new Map<string, R>();
  readonly #reports = new Map<R, Report>();
  readonly #graph: DependencyGraph<R>;
  readonly #schedule: Schedule<R>;

  /** Use `ResourceTreeBuilder`. */
  constructor(resources: readonly R[]) {
    const definitions = new Map<string, R>();
    for (const resource of resources) {
      this.#byRef.set(refId(resource.ref), resource);
      this.#byManifest.set(manifestId(resource.manifestRef), resource);
      if (resource.defines) definitions.set(kindId(resource.defines), resource);
    }
    this.#graph = new DependencyGraph({
      nodes: resources.map((key) => ({ key, group: key.readinessGroup })),
      edges: resources.flatMap((dependent) => {
        const prerequisite = definitions.get(kindId(dependent.ref));
        return prerequisite ? [{ dependent, prerequisite }] : [];
      }),
      describe: describeResource,
    });
    this.#schedule = this.#graph.schedule();
  }

  /** A resource is visible when no dependency is pending, or its owner is being deleted. */
  get(ref: ResourceRef): { resource: R; visible: boolean } | undefined {
    const resource = this.#byRef.get(refId(ref));
    if (!resource) return undefined;
    const ownerDeleting = this.#reports.get(resource)?.ownerDeleting ?? false;
    return { resource, visible: ownerDeleting || this.#schedule.isReleased(resource) };
  }

  /** Enqueues the resource if the report is news, then each dependent that it leaves free. */
  updateState(
    manifestRef: ManifestRef,
    state: ResourceState,
    options: { enqueue: (ref: ResourceRef) => void; ownerDeleting?: boolean },
  ): void {
    checkState(state);
    checkOptions(options, { ownerDeleting: "boolean" });
    if (typeof options?.enqueue !== "function")
      throw invalidArgument("enqueue", "a function", options?.enqueue);
    const { enqueue, ownerDeleting = false } = options;
    const resource = this.#byManifest.get(manifestId(manifestRef));
    if (!resource) return;
    // In a status read from JSON, an absent time is often null.
    const report = { ...state, readyAt: state.readyAt ?? undefined, ownerDeleting };
    const previous = this.#reports.get(resource);
    this.#reports.set(resource, report);
    const released = report.readyAt === undefined ? [] : this.#schedule.markReady(resource);
    if (!previous || isNews(previous, report)) enqueue(resource.ref);
    for (const dependent of released) enqueue(dependent.ref);
  }

  /** The resources, each after its dependencies. */
  [Symbol.iterator](): IterableIterator<R> {
    return this.#graph[Symbol.iterator]();
  }

  /** For debugging. `dependencies` are those still pending; `dependents` are all. */
  toJSON(): ResourceTreeDump {
    const names = (resources: R[]): string[] => resources.map(describeResource).sort();
    const dump: ResourceTreeDump = {};
    for (const resource of this) {
      const report = this.#reports.get(resource);
      dump[describeResource(resource)] = {
        ready: report?.readyAt !== undefined,
        reconciled: report?.reconciled ?? false,
        dependencies: names(this.#schedule.waitingFor(resource).map(({ key }) => key)),
        dependents: names(this.#graph.dependentsOf(resource)),
      };
    }
    return dump;
  }
}

function checkState(state: ResourceState): void {
  if (!isJsonObject(state)) throw invalidArgument("state", "an object", state);
  checkOptions<ResourceState>(state, { reconciled: "boolean", deleted: "boolean" });
  // A status has its times as text, which compares as well. A Date would be news each time.
  const readyAt = state.readyAt ?? 0;
  if (Number.isFinite(readyAt) || typeof readyAt === "string") return;
  throw invalidArgument("readyAt", "a time in epoch milliseconds", readyAt);
}

function isNews(previous: Report, next: Report): boolean {
  return (
    previous.reconciled !== next.reconciled ||
    previous.deleted !== next.deleted ||
    previous.readyAt !== next.readyAt ||
    (next.ownerDeleting && !previous.ownerDeleting)
  );
}

function compareManifests({ manifest: a = "" }: Resource, { manifest: b = "" }: Resource): number {
  return Number(a > b) - Number(a < b);
}

function describeResource({ ref }: Resource): string {
  return `(${ref.group ?? ""}.${ref.kind})/${ref.namespace ?? ""}/${ref.name}`;
}

// An absent group or namespace is the empty one, as in Kubernetes' own objects.

function refId(ref: ResourceRef): string {
  return idOf("A ref's group, kind, namespace and name", [
    ref?.group ?? "",
    ref?.kind,
    ref?.namespace ?? "",
    ref?.name,
  ]);
}

function kindId({ group, kind }: GroupKind): string {
  return idOf("The group and kind that a CRD defines", [group ?? "", kind]);
}

function idOf(name: string, parts: readonly string[]): string {
  for (const part of parts) {
    if (typeof part !== "string") throw invalidArgument(name, "strings", part);
  }
  return JSON.stringify(parts);
}

function manifestId(ref: ManifestRef): string {
  if (typeof ref?.source === "string" && typeof ref.index === "number")
    return `${ref.index}:${ref.source}`;
  throw invalidArgument("manifestRef", "{ source, index }", ref);
}
