// Keeps the EndpointSlices and Endpoints of each Service that has a selector.
import { fromServiceSelector, parseKey } from "@slipway/bimultimap";
import type { Stored } from "@slipway/client";
import { type Endpoint, EndpointSlice, Endpoints, Node, Pod, Service } from "@slipway/client/kinds";
import type { Controller } from "@slipway/controller";
import { type Decision, NOTHING_TO_DO, remove } from "../../shared/actions.js";
import { decidingByKey } from "../../shared/deciding.js";
import type { LivePod } from "../../shared/pods.js";
import { followSelectedPods } from "../selected-pods.js";
import {
  type Backend,
  type BackendGroup,
  backendsOf,
  isAddressable,
  type LiveService,
  labelsFrom,
} from "./backends.js";
import { decideEndpoints, isManaged } from "./endpoints.js";
import { decideSlices, followSlices, type LiveSlice } from "./slices.js";

const MANAGER = "endpointslice-controller.k8s.io";
const SLICE_SIZE = 100;
const ZONE = "topology.kubernetes.io/zone";

type ServiceFacts = Readonly<{
  pods: readonly LivePod[];
  slices: readonly LiveSlice[];
  endpoints: Stored<Endpoints> | undefined;
  nodeNamed(name: string): Node | undefined;
}>;

export function decideService(service: LiveService, facts: ServiceFacts): Decision {
  const found = backendsOf(service, facts.pods);
  const sliced = onKnownNodes(found, service, facts);
  // An empty slice tells its readers that the Service has no endpoints, not that none are known.
  const groups = (sliced.length > 0 ? sliced : [{ ports: [], backends: [] }]).map((group) => ({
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
    scanned: facts.pods.length,
  };
}

/** Slices leave out a Pod whose Node does not exist, unless all are published. Endpoints list it. */
function onKnownNodes(groups: BackendGroup[], { spec }: LiveService, { nodeNamed }: ServiceFacts) {
  if (spec.publishNotReadyAddresses) return groups;
  const hasNode = ({ address: { nodeName } }: Backend) => nodeName && nodeNamed(nodeName);
  return groups
    .map(({ ports, backends }) => ({ ports, backends: backends.filter(hasNode) }))
    .filter(({ backends }) => backends.length > 0);
}

/** Exactly as it is stored, with no undefined field, which makes it quick to compare. */
function endpointOf(
  backend: Backend,
  { spec }: LiveService,
  { nodeNamed }: ServiceFacts,
): Endpoint {
  const { address, ready, serving, terminating } = backend;
  const { ip, nodeName, hostname, targetRef } = address;
  const zone = nodeName && nodeNamed(nodeName)?.metadata.labels?.[ZONE];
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
  return fromServiceSelector(selector);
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

      /** The Services with a Pod that names a Node which is yet to come. */
      const awaitingNodes = new Set<string>();
      nodes.subscribe(({ previous }) => {
        if (!previous) for (const key of awaitingNodes) enqueue(key);
      });

      // Hand-written Endpoints go with their Service too, but may be written before it.
      const ofDeletedServices = new WeakSet<Stored<Endpoints>>();
      services.subscribe(({ key, current }) => {
        const endpoints = allEndpoints.get(key);
        if (!current && endpoints) ofDeletedServices.add(endpoints);
        enqueue(key);
      });
      allEndpoints.subscribe(({ key }) => enqueue(key));

      return (key) => {
        awaitingNodes.delete(key);
        function nodeNamed(name: string): Node | undefined {
          const node = nodes.get(name);
          if (!node) awaitingNodes.add(key);
          return node;
        }
        const [service, endpoints] = [services.get(key), allEndpoints.get(key)];
        if (!service && endpoints && (isManaged(endpoints) || ofDeletedServices.has(endpoints))) {
          return { actions: [remove(Endpoints, endpoints)] };
        }
        if (!service || !selectorOf(service)) return NOTHING_TO_DO;
        const slices = slicesOf(parseKey(key));
        return decideService(service, { pods: podsOf(service), slices, endpoints, nodeNamed });
      };
    },
  });
}
