// Spreads endpoints over EndpointSlices, changing as few of those as it can.
import { keyOf, nameOf, type ObjectName, type Stored } from "@slipway/client";
import { type Endpoint, type EndpointPort, EndpointSlice } from "@slipway/client/kinds";
import type { SetupContext } from "@slipway/controller";
import { jsonEqual } from "@slipway/core";
import { create, type Live, remove, replace, type Step } from "../../shared/actions.js";
import { controllerOf, controllerReference } from "../../shared/children.js";

const SERVICE_NAME = "kubernetes.io/service-name";
const MANAGED_BY = "endpointslice.kubernetes.io/managed-by";

export type LiveSlice = Stored<EndpointSlice>;

/** Endpoints that may share a slice. Even a group that has none gets one. */
export type SliceGroup = Readonly<{
  addressType: string;
  ports: readonly EndpointPort[];
  endpoints: readonly Endpoint[];
}>;

type Slicing = Readonly<{
  /** A Service, or the Endpoints that are mirrored. */
  owner: Live;
  manager: string;
  labels: Readonly<Record<string, string>> | undefined;
  /** Without these, a slice keeps its own. */
  annotations?: Readonly<Record<string, string>>;
  groups: readonly SliceGroup[];
  /** The most endpoints in one slice. */
  size: number;
}>;

type Draft = { live: LiveSlice | undefined; group: SliceGroup; endpoints: Endpoint[] };

/** Requeues a Service whenever a manager's slices of it change. Gives the function that finds them. */
export function followSlices({ cache, enqueue }: SetupContext, manager: string) {
  function serviceKeyOf(slice: EndpointSlice | undefined): string | undefined {
    const { [SERVICE_NAME]: name, [MANAGED_BY]: managedBy } = slice?.metadata.labels ?? {};
    return slice && name && managedBy === manager ? keyOf({ ...nameOf(slice), name }) : undefined;
  }
  const slices = cache(EndpointSlice);
  slices.subscribe(({ previous, current }) => {
    for (const key of [previous, current].map(serviceKeyOf)) if (key) enqueue(key);
  });
  const byService = slices.index("service", serviceKeyOf);
  return (service: ObjectName): LiveSlice[] =>
    byService.get(keyOf(service)).filter(({ metadata }) => !metadata.deletionTimestamp);
}

/** Deletes last, so that no endpoint that moves is ever missing. */
export function decideSlices(slicing: Slicing, existing: readonly LiveSlice[]): Step[] {
  const { owner, groups, size } = slicing;
  const owned = existing.filter((slice) => controllerOf(slice)?.uid === owner.metadata.uid);
  const drafts = groups.flatMap((group) => {
    const alike = owned.filter((slice) => shapeOf(slice) === shapeOf(group));
    return distribute(group, alike, size);
  });

  const unused = new Set(existing);
  for (const { live } of drafts) if (live) unused.delete(live);
  for (const draft of drafts) {
    // A slice can change its ports, though not its type of address.
    draft.live ??= owned.find((it) => unused.has(it) && it.addressType === draft.group.addressType);
    if (draft.live) unused.delete(draft.live);
  }
  const writes = drafts.flatMap((draft) => write(draft, slicing));
  return [writes, [...unused].map((slice) => remove(EndpointSlice, slice))];
}

export function shapeOf({ addressType, ports }: SliceGroup | EndpointSlice): string {
  const parts = (ports ?? []).map((it) => [it.name, it.port, it.protocol, it.appProtocol].join());
  return [addressType, ...parts.sort()].join(" ");
}

function identityOf({ addresses, targetRef }: Endpoint): string {
  return `${addresses[0]} ${targetRef?.name}`;
}

/** An endpoint stays in its slice. New ones go where there is room, and then into new slices. */
function distribute(group: SliceGroup, slices: readonly LiveSlice[], size: number): Draft[] {
  const unplaced = new Map(group.endpoints.map((it) => [identityOf(it), it]));
  const drafts = slices.map((live): Draft => {
    const endpoints: Endpoint[] = [];
    for (const identity of (live.endpoints ?? []).map(identityOf)) {
      const wanted = unplaced.get(identity);
      if (wanted) endpoints.push(wanted);
      unplaced.delete(identity);
    }
    return { live, group, endpoints };
  });

  const rest = [...unplaced.values()];
  for (const { endpoints } of drafts) endpoints.push(...rest.splice(0, size - endpoints.length));
  while (rest.length > 0) drafts.push({ live: undefined, group, endpoints: rest.splice(0, size) });
  const filled = drafts.filter(({ endpoints }) => endpoints.length > 0);
  return filled.length > 0 ? filled : [drafts[0] ?? { live: undefined, group, endpoints: [] }];
}

function write({ live, group, endpoints }: Draft, slicing: Slicing) {
  const { owner, manager, annotations = live?.metadata.annotations } = slicing;
  const { namespace, name } = owner.metadata;
  const labels = { ...slicing.labels, [SERVICE_NAME]: name, [MANAGED_BY]: manager };
  const content = { addressType: group.addressType, ports: [...group.ports], endpoints };
  if (!live) {
    if (owner.metadata.deletionTimestamp) return [];
    const ownerReferences = [controllerReference(owner)];
    const metadata = { namespace, generateName: `${name}-`, ownerReferences, labels, annotations };
    return create(EndpointSlice, { metadata, ...content });
  }
  const isCurrent =
    shapeOf(live) === shapeOf(group) &&
    jsonEqual(live.endpoints ?? [], endpoints) &&
    jsonEqual(live.metadata.labels, labels) &&
    jsonEqual(live.metadata.annotations ?? {}, annotations ?? {});
  const metadata = { ...live.metadata, labels, annotations };
  return isCurrent ? [] : replace(EndpointSlice, { ...live, metadata, ...content });
}
