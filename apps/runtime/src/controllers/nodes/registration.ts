// Makes node-1 to node-N, and gives any Node what a kubelet would report of it.
import { ApiError, timestamp } from "@slipway/client";
import { Node, type NodeStatus } from "@slipway/client/kinds";
import { type Controller, keyedController, type SetupContext } from "@slipway/controller";
import { getOwn } from "@slipway/core";
import { findCondition } from "../../conventions/conditions.js";
import { type Decision, setStatus } from "../shared/actions.js";
import { decidingController } from "../shared/deciding.js";
import type { LiveNode } from "../shared/placement.js";
import { addressSource, NODE_RANGE } from "./addresses.js";

type Quantities = Readonly<Record<string, string>>;

export const KUBELET = "kubelet";

const NOT_READY = "node.kubernetes.io/not-ready";
const CAPACITY = { cpu: "32", memory: "128Gi", "ephemeral-storage": "1Ti", pods: "250" };
const CONDITIONS = [
  [
    "MemoryPressure",
    "False",
    "KubeletHasSufficientMemory",
    "kubelet has sufficient memory available",
  ],
  ["DiskPressure", "False", "KubeletHasNoDiskPressure", "kubelet has no disk pressure"],
  ["PIDPressure", "False", "KubeletHasSufficientPID", "kubelet has sufficient PID available"],
  ["Ready", "True", "KubeletReady", "kubelet is posting ready status"],
] as const;

export function addressOf({ status }: Node): string | undefined {
  return status?.addresses?.find(({ type }) => type === "InternalIP")?.address;
}

/** Whether it has all that its Pods need of it. */
export function isRegistered(node: LiveNode): boolean {
  return Boolean(node.status.nodeInfo?.kubeletVersion && addressOf(node));
}

function labelsFor({ metadata: { name = "", labels } }: Pick<Node, "metadata">) {
  const usual = { "kubernetes.io/os": "linux", "kubernetes.io/arch": "amd64" };
  // A Node's name may be longer than a label's value.
  const hostname = name.length <= 63 && { "kubernetes.io/hostname": name };
  return { ...usual, ...hostname, ...labels };
}

/** Fills in what is absent, and changes nothing that somebody has said. */
function firstStatus(node: Node, newAddress: () => string, now: number): NodeStatus {
  const { capacity, allocatable, conditions = [], addresses = [], nodeInfo } = node.status ?? {};
  const labels = labelsFor(node);
  const time = timestamp(now);
  const times = { lastHeartbeatTime: time, lastTransitionTime: time };
  const unreported = CONDITIONS.filter(([type]) => !findCondition(conditions, type)).map(
    ([type, status, reason, message]) => ({ type, status, reason, message, ...times }),
  );
  const usualAddresses = [
    { type: "InternalIP", address: addressOf(node) ?? newAddress() },
    { type: "Hostname", address: node.metadata.name ?? "" },
  ].filter(({ type }) => !addresses.some((it) => it.type === type));
  const system = {
    architecture: labels["kubernetes.io/arch"],
    operatingSystem: labels["kubernetes.io/os"],
    osImage: "Slipway",
    kernelVersion: "",
    containerRuntimeVersion: "slipway://simulated",
    kubeletVersion: "v1.34.3",
    kubeProxyVersion: "",
    bootID: "",
    machineID: "",
    systemUUID: "",
  };
  const stated = Object.fromEntries(Object.entries(nodeInfo ?? {}).filter(([, value]) => value));
  return {
    ...node.status,
    capacity: { ...CAPACITY, ...allocatable, ...capacity },
    allocatable: { ...CAPACITY, ...capacity, ...allocatable },
    conditions: [...conditions, ...unreported],
    addresses: [...addresses, ...usualAddresses],
    nodeInfo: { ...system, ...stated },
  };
}

/**
 * Users add a resource to `capacity` alone, and expect the kubelet to copy it. An amount follows its
 * capacity for as long as the two were equal, so that one which a user has set apart is left alone.
 */
function nextAllocatable({ status }: LiveNode, formerCapacity: Quantities): Quantities {
  const { capacity = {}, allocatable = {} } = status;
  const setApart = Object.entries(allocatable).filter(
    ([resource, amount]) => getOwn(formerCapacity, resource) !== amount,
  );
  return { ...capacity, ...Object.fromEntries(setApart) };
}

function decideNode(
  node: LiveNode,
  facts: Readonly<{ formerCapacity: Quantities; newAddress: () => string }>,
  now: number,
): Decision {
  if (isRegistered(node)) {
    const allocatable = nextAllocatable(node, facts.formerCapacity);
    return { actions: setStatus(Node, node, { ...node.status, allocatable }) };
  }
  // Labels may be written along with the status.
  const metadata = { ...node.metadata, labels: labelsFor(node) };
  const status = firstStatus(node, facts.newAddress, now);
  return { actions: setStatus(Node, { ...node, metadata }, status) };
}

async function createNode({ cluster, clock }: SetupContext, name: string, address: () => string) {
  const bare: Node = { apiVersion: "v1", kind: "Node", metadata: { name } };
  const metadata = { name, labels: labelsFor(bare) };
  const status = firstStatus(bare, address, clock.now());
  const options = { fieldManager: KUBELET };
  const { spec } = await cluster.create(Node, { metadata, status }, options);
  // Admission has tainted it. The node controller would see to that too, but only after the start.
  const taints = spec.taints?.filter(({ key }) => key !== NOT_READY);
  await cluster.patch(Node, name, { type: "merge", body: { spec: { taints } } }, options);
}

export function registrationControllers(count: number): Controller[] {
  let source: (() => string) | undefined;
  function addressesIn({ cache }: SetupContext): () => string {
    const byAddress = cache(Node).index("address", addressOf);
    source ??= addressSource(NODE_RANGE, (address) => byAddress.get(address).length > 0);
    return source;
  }

  const firstNodes = keyedController({
    name: "first-nodes",
    reads: [Node],
    async setup(context) {
      const names = Array.from({ length: count }, (_, index) => `node-${index + 1}`);
      const absent = names.filter((name) => !context.cache(Node).get(name));
      const register = (name: string) =>
        createNode(context, name, addressesIn(context)).catch((error) => {
          // What the cluster refuses, as by a policy, must not keep its state from being opened.
          if (!(error instanceof ApiError)) throw error;
          context.log.error(`Cannot register ${name}: ${error.message}`, { key: name });
        });
      await Promise.all(absent.map(register));
    },
    reconcile() {},
  });

  const registration = decidingController(Node, {
    name: "node-registration",
    fieldManager: KUBELET,
    decider(context) {
      const newAddress = addressesIn(context);
      /** By uid: the capacity with which a Node's `allocatable` was last seen to be in step. */
      const capacities = new Map<string, Quantities>();
      context.cache(Node).subscribe(({ previous, current }) => {
        if (previous && !current) capacities.delete(previous.metadata.uid);
      });
      return (node, now) => {
        const { uid } = node.metadata;
        const { capacity = {} } = node.status;
        const formerCapacity = capacities.get(uid) ?? capacity;
        const decision = decideNode(node, { formerCapacity, newAddress }, now);
        if (decision.actions.length === 0) capacities.set(uid, capacity);
        return decision;
      };
    },
  });
  return [firstNodes, registration];
}
