// Keeps the EndpointSlices and Endpoints of each Service that has a selector.
import { fromLabelSelector, parseKey } from "@slipway/bimultimap";
import type { Stored } from "@slipway/client";
import { type Endpoint, EndpointSlice, Endpoints, Node, Pod, Service } from "@slipway/client/kinds";
import type { Controller } from "@slipway/controller";
import { type Decision, NOTHING_TO_DO, remove } from "../../shared/actions.js";
import { decidingByKey } from "../../shared/deciding.js";
import type { LivePod } from "../../shared/pods.js";
import { followSelectedPods } from "../selected-pods.js";
import {
  type Backend,
  backendsOf,
  isAddressable,
  type LiveService,
  labelsFrom,
} from "./backends.js";
import { decideEndpoints, isManaged } from "./endpoints.js";
import { decideSlices, followSlices, type LiveSlice } from "./slices.js";

const MANAGER = "endpointslice-controller.k8s.io";
const SLICE_SIZE = 100;

export type ServiceFacts = Readonly<{
  pods: readonly LivePod[];
  slices: readonly LiveSlice[];
  endpoints: Stored<Endpoints> | undefined;
  zoneOf(nodeName: string): string | undefined;
}>;

export function decideService(service: LiveService, facts: ServiceFacts): Decision {
  const found = backendsOf(service, facts.pods);
  // An empty slice tells its readers that the Service has no endpoints, not that none are known.
  const groups = (found.length > 0 ? found : [{ ports: [], backends: [] }]).map((group) => ({
    addressType: "IPv4",
    ports: group.ports,
    endpoints: group.backends.map((backend) => endpointOf(backend, service, facts)),
  }));
  const labels = labelsFrom(service);
  const slicing = { owner: service, manager: MANAGER, labels, groups, size: SLICE_SIZE };
  return {
    actions: [
      ...decideSlices(slicing, facts.slices),
      decideEndpoints(service, found, facts.endpoints),
    ],
  };
}

/** Exactly as it is stored, with no undefined field, which makes it quick to compare. */
function endpointOf(backend: Backend, { spec }: LiveService, { zoneOf }: ServiceFacts): Endpoint {
  const { address, ready, serving, terminating } = backend;
  const { ip, nodeName, hostname, targetRef } = address;
  const zone = nodeName && zoneOf(nodeName);
  const conditions = { ready, serving, terminating };
  const endpoint: Endpoint = { addresses: [ip], conditions, targetRef };
  if (hostname) endpoint.hostname = hostname;
  if (nodeName) endpoint.nodeName = nodeName;
  if (zone) endpoint.zone = zone;
  if (!ready || !spec.trafficDistribution) return endpoint;
  if (zone) endpoint.hints = { forZones: [{ name: zone }] };
  if (nodeName && spec.trafficDistribution === "PreferSameNode") {
    endpoint.hints = { ...endpoint.hints, forNodes: [{ name: nodeName }] };
  }
  return endpoint;
}

function selectorOf({ spec: { selector, type } }: LiveService) {
  if (!selector || type === "ExternalName") return undefined;
  return fromLabelSelector({ matchLabels: selector });
}

export function serviceController(): Controller {
  return decidingByKey({
    name: "endpoint-controller",
    reads: [Service, Pod, Node, Endpoints, EndpointSlice],
    decider(context) {
      const { cache, enqueue } = context;
      const [services, allEndpoints, nodes] = [cache(Service), cache(Endpoints), cache(Node)];
      const podsOf = followSelectedPods(context, Service, { selectorOf, counts: isAddressable });
      const slicesOf = followSlices(context, MANAGER);
      const zoneOf = (nodeName: string) =>
        nodes.get(nodeName)?.metadata.labels?.["topology.kubernetes.io/zone"];

      // Hand-written Endpoints go with their Service too, but may be written before it.
      const bereft = new WeakSet<Stored<Endpoints>>();
      services.subscribe(({ key, current }) => {
        const endpoints = allEndpoints.get(key);
        if (!current && endpoints) bereft.add(endpoints);
        enqueue(key);
      });
      allEndpoints.subscribe(({ key }) => enqueue(key));

      return (key) => {
        const [service, endpoints] = [services.get(key), allEndpoints.get(key)];
        if (!service && endpoints && (isManaged(endpoints) || bereft.has(endpoints))) {
          return { actions: [remove(Endpoints, endpoints)] };
        }
        if (!service || !selectorOf(service)) return NOTHING_TO_DO;
        const slices = slicesOf(parseKey(key));
        return decideService(service, { pods: podsOf(service), slices, endpoints, zoneOf });
      };
    },
  });
}
