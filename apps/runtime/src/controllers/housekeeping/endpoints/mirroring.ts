// Copies the hand-written Endpoints of a Service without a selector into EndpointSlices.

import { parseKey } from "@slipway/bimultimap";
import type { Stored } from "@slipway/client";
import {
  type Endpoint,
  type EndpointAddress,
  EndpointSlice,
  Endpoints,
  Service,
} from "@slipway/client/kinds";
import type { Controller } from "@slipway/controller";
import { type Decision, remove } from "../../shared/actions.js";
import { decidingByKey } from "../../shared/deciding.js";
import type { LiveService } from "./backends.js";
import { decideSlices, followSlices, type LiveSlice, type SliceGroup, shapeOf } from "./slices.js";

const MANAGER = "endpointslicemirroring-controller.k8s.io";
/** Of one subset, and of one slice. */
const MAX_ADDRESSES = 1000;
const UNCOPIED_ANNOTATIONS = [
  "endpoints.kubernetes.io/last-change-trigger-time",
  "kubectl.kubernetes.io/last-applied-configuration",
];

function decideMirror(
  endpoints: Stored<Endpoints> | undefined,
  service: LiveService | undefined,
  slices: readonly LiveSlice[],
): Decision {
  if (!endpoints || !service || service.spec.selector || isExempt(endpoints)) {
    return { actions: [slices.map((slice) => remove(EndpointSlice, slice))] };
  }
  const { labels, annotations: all = {} } = endpoints.metadata;
  const copied = Object.entries(all).filter(([name]) => !UNCOPIED_ANNOTATIONS.includes(name));
  const content = { labels, annotations: Object.fromEntries(copied), groups: groupsOf(endpoints) };
  const slicing = { owner: endpoints, manager: MANAGER, size: MAX_ADDRESSES, ...content };
  return { actions: decideSlices(slicing, slices) };
}

function isExempt({ metadata: { labels, annotations } }: Endpoints): boolean {
  const isLock = annotations?.["control-plane.alpha.kubernetes.io/leader"] !== undefined;
  return isLock || labels?.["endpointslice.kubernetes.io/skip-mirror"] === "true";
}

function groupsOf({ subsets = [] }: Endpoints): SliceGroup[] {
  const groups = new Map<string, SliceGroup & { endpoints: Endpoint[] }>();
  for (const { addresses = [], notReadyAddresses = [], ports = [] } of subsets) {
    const all = [
      ...addresses.map((address) => endpointOf(address, true)),
      ...notReadyAddresses.map((address) => endpointOf(address, false)),
    ];
    for (const endpoint of all.slice(0, MAX_ADDRESSES)) {
      const addressType = endpoint.addresses[0]?.includes(":") ? "IPv6" : "IPv4";
      const empty = { addressType, ports, endpoints: [] as Endpoint[] };
      const group = groups.get(shapeOf(empty)) ?? empty;
      groups.set(shapeOf(group), group);
      group.endpoints.push(endpoint);
    }
  }
  return [...groups.values()];
}

function endpointOf({ ip, ...details }: EndpointAddress, ready: boolean): Endpoint {
  return { addresses: [ip], conditions: { ready }, ...details };
}

export function mirroringController(): Controller {
  return decidingByKey({
    name: "endpoint-slice-mirroring-controller",
    reads: [Service, Endpoints, EndpointSlice],
    decider(context) {
      const { cache, enqueue } = context;
      const slicesOf = followSlices(context, MANAGER);
      cache(Service).subscribe(({ key }) => enqueue(key));
      cache(Endpoints).subscribe(({ key }) => enqueue(key));
      return (key) =>
        decideMirror(cache(Endpoints).get(key), cache(Service).get(key), slicesOf(parseKey(key)));
    },
  });
}
