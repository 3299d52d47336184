// The Pods behind a Service, as both Endpoints and EndpointSlices see them.
import type { ObjectOf, Stored } from "@slipway/client";
import type { EndpointAddress, EndpointPort, Service, ServicePort } from "@slipway/client/kinds";
import { isSidecar } from "../../../conventions/amounts.js";
import { isReady, isTerminal, type LivePod } from "../../shared/pods.js";

export type LiveService = Stored<ObjectOf<typeof Service>>;

export type Backend = Readonly<{
  address: EndpointAddress;
  /** Whether it gets traffic. A Service may publish Pods that are not serving. */
  ready: boolean;
  serving: boolean;
  terminating: boolean;
}>;

/** Pods are in different groups where a named port leads to different numbers. */
export type BackendGroup = Readonly<{ ports: EndpointPort[]; backends: Backend[] }>;

export function isAddressable(pod: LivePod): boolean {
  return !isTerminal(pod) && pod.status.podIP !== undefined;
}

export function backendsOf(service: LiveService, pods: readonly LivePod[]): BackendGroup[] {
  const { ports: servicePorts = [] } = service.spec;
  const groups = new Map<string, BackendGroup>();
  for (const pod of pods) {
    const backend = backendOf(service, pod);
    if (!backend) continue;
    const numbers = servicePorts.map((port) => targetPortOf(port, pod));
    const id = numbers.join();
    const group = groups.get(id) ?? { ports: portsAt(numbers, servicePorts), backends: [] };
    groups.set(id, group);
    group.backends.push(backend);
  }
  return [...groups].sort(([a], [b]) => (a < b ? -1 : 1)).map(([, group]) => group);
}

/** The Service's own, and the one that marks it as headless. */
export function labelsFrom({ metadata, spec }: LiveService): Record<string, string> {
  const headless = "service.kubernetes.io/headless";
  const { [headless]: _, ...labels } = metadata.labels ?? {};
  return spec.clusterIP === "None" ? { ...labels, [headless]: "" } : labels;
}

function backendOf(service: LiveService, pod: LivePod): Backend | undefined {
  // Every Service here is IPv4.
  const ip = pod.status.podIPs?.find(({ ip }) => !ip.includes(":"))?.ip;
  if (!ip || !isAddressable(pod)) return undefined;
  const { namespace, name, uid, deletionTimestamp } = pod.metadata;
  const { nodeName, hostname, subdomain } = pod.spec;
  const address: EndpointAddress = { ip, targetRef: { kind: "Pod", namespace, name, uid } };
  if (nodeName) address.nodeName = nodeName;
  if (hostname && subdomain === service.metadata.name) address.hostname = hostname;
  const serving = isReady(pod);
  const terminating = deletionTimestamp !== undefined;
  const ready = service.spec.publishNotReadyAddresses || (serving && !terminating);
  return { address, ready, serving, terminating };
}

/** Undefined if the Pod has no port of that name. */
function targetPortOf({ targetPort, protocol }: ServicePort, { spec }: LivePod) {
  if (typeof targetPort !== "string") return targetPort;
  const sidecars = spec.initContainers?.filter(isSidecar) ?? [];
  const offered = [...(spec.containers ?? []), ...sidecars].flatMap(({ ports = [] }) => ports);
  return offered.find((it) => it.name === targetPort && it.protocol === protocol)?.containerPort;
}

function portsAt(numbers: readonly (number | undefined)[], ports: readonly ServicePort[]) {
  return ports.flatMap(({ name, protocol, appProtocol }, index): EndpointPort[] => {
    const port = numbers[index];
    return port === undefined ? [] : [{ name, port, protocol, appProtocol }];
  });
}
