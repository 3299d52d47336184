import { keyOf, nameOf, type Resource } from "@slipway/client";
import {
  Namespace,
  Node,
  PersistentVolume,
  PersistentVolumeClaim,
  PodDisruptionBudget,
  StorageClass,
} from "@slipway/client/kinds";
import type { Cache } from "@slipway/controller";
import { jsonEqual } from "@slipway/core";
import { storageClassOf } from "../../conventions/classes.js";
import { claimKeyOf } from "../shared/volumes.js";
import { Fleet } from "./fleet.js";
import type { World } from "./judge.js";
import type { Storage } from "./volumes.js";
import type { WaitingPods } from "./waiting.js";

/** What the scheduler reads beside Pods. */
export const WORLD_KINDS: readonly Resource[] = [
  Namespace,
  Node,
  PersistentVolume,
  PersistentVolumeClaim,
  PodDisruptionBudget,
  StorageClass,
];

/** Follows those kinds, and wakes the Pods that a change to one could help. */
export function followWorld(cache: Cache, waiting: WaitingPods): World {
  const namespaces = cache(Namespace);
  const fleet = new Fleet((name) => namespaces.get(name)?.metadata.labels);

  cache(Node).subscribe(({ previous, current }) => {
    if (jsonEqual(offerOf(previous), offerOf(current))) return;
    fleet.setNode((current ?? previous)?.metadata.name ?? "", current);
    waiting.wake(() => true);
  });
  namespaces.subscribe(({ previous, current }) => {
    if (!previous || jsonEqual(previous.metadata.labels, current?.metadata.labels)) return;
    waiting.wake(({ obstacle }) => obstacle.rules.length > 0);
  });
  cache(PersistentVolumeClaim).subscribe(({ key }) => {
    waiting.wake(({ claims }) => claims.includes(key));
  });
  const wakeAllWithClaims = () => waiting.wake(({ claims }) => claims.length > 0);
  cache(PersistentVolume).subscribe(wakeAllWithClaims);
  cache(StorageClass).subscribe(wakeAllWithClaims);

  const budgets = cache(PodDisruptionBudget).index("namespace", (it) => it.metadata.namespace);
  return { fleet, storage: storageIn(cache), budgetsIn: (namespace) => budgets.get(namespace) };
}

/** All that the scheduler reads of a Node. */
function offerOf(node: Node | undefined) {
  if (!node) return undefined;
  const { taints = [], unschedulable = false } = node.spec ?? {};
  return [node.metadata.labels ?? {}, taints, unschedulable, node.status?.allocatable ?? {}];
}

function storageIn(cache: Cache): Storage {
  const volumes = cache(PersistentVolume);
  const [claims, classes] = [cache(PersistentVolumeClaim), cache(StorageClass)];
  const reserved = volumes.index("claim", claimKeyOf);
  const free = volumes.index("free", (it) => (it.spec.claimRef ? undefined : storageClassOf(it)));
  return {
    claim: (namespace, name) => claims.get({ namespace, name }),
    volume: (name) => volumes.get(name),
    storageClass: (name) => classes.get(name),
    reservedVolumes: (claim) => reserved.get(keyOf(nameOf(claim))),
    freeVolumes: (className) => free.get(className),
  };
}
