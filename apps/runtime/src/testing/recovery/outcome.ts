// The state that a run came to, without what a cluster chooses by itself.
import type { KubeObject } from "@slipway/client";
import { isJsonObject, type JsonValue } from "@slipway/core";
import type { Engine } from "../../engine/engine.js";
import { leavesOf } from "../differences.js";

/** `kind` includes the namespace. A generated name is its prefix and `*`. */
export type Shape = Readonly<{ kind: string; name: string; leaves: Map<string, JsonValue> }>;

const UID = /[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}/g;
const TIME = /\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)/g;
const WORD = /[a-z0-9][-a-z0-9]*/g;

/** Versions, generations, managed fields, addresses and placement. */
const CHOSEN_FIELDS = new Set(
  `resourceVersion generation observedGeneration managedFields deployment.kubernetes.io/revision
  deployment.kubernetes.io/revision-history deprecated.daemonset.template.generation pod-template-generation
  clusterIP clusterIPs nodePort healthCheckNodePort loadBalancer nodeName
  volume.kubernetes.io/selected-node`.split(/\s+/),
);

/** Their keys are the user's, whatever they are called. */
const USERS_MAPS = ["data", "binaryData"];

/** Objects that only tell how the cluster got there, or where it put things. */
function isIncidental({ kind, metadata, spec }: KubeObject): boolean {
  if (kind === "ReplicaSet") {
    return Object(spec).replicas === 0 && metadata.ownerReferences !== undefined;
  }
  if (kind === "Endpoints" || kind === "EndpointSlice") {
    return metadata.managedFields?.every(({ manager }) => manager?.startsWith("kube-")) ?? true;
  }
  return ["Event", "Lease", "ControllerRevision"].includes(kind);
}

export function outcomeOf({ state, catalog }: Engine): Shape[] {
  const served = state.storages().filter((storage) => catalog.forStorage(storage));
  const stored = served.flatMap((storage) => state.collection(storage).all());
  const objects = stored.map(({ json }): KubeObject => JSON.parse(json));
  const generated = new Map<string, string>();
  for (const { name = "", generateName } of objects.map(({ metadata }) => metadata)) {
    if (generateName && name.length === Math.min(generateName.length, 58) + 5) {
      generated.set(name, `${generateName}*`);
    }
  }
  const uids = new Set(stored.map(({ uid }) => uid));
  // Any other UUID is the controllers' own, such as the id of something outside the cluster.
  const generalValue = (text: string): string =>
    (generated.get(text) ?? text.replace(WORD, (word) => generated.get(word) ?? word))
      .replace(UID, (uuid) => (uids.has(uuid) ? "UID" : uuid))
      .replace(TIME, "TIME");
  const generalName = (text: string): string => generalValue(text).replace(UID, "UID");

  function strip(value: JsonValue, field: string): JsonValue {
    if (typeof value === "string") return generalValue(value);
    if (Array.isArray(value)) {
      // The order of conditions and finalizers tells only which came first.
      const items = value.map((item) => strip(item, ""));
      const order = (item: JsonValue) => String(Object(item).type ?? item);
      const isSet = field === "conditions" || field === "finalizers";
      return isSet ? items.sort((a, b) => order(a).localeCompare(order(b))) : items;
    }
    if (!isJsonObject(value)) return value;
    const isChosen = (key: string) => CHOSEN_FIELDS.has(key) && !USERS_MAPS.includes(field);
    const kept = Object.entries(value).filter(([key]) => !isChosen(key));
    return Object.fromEntries(kept.map(([key, item]) => [generalName(key), strip(item, key)]));
  }

  return objects
    .filter((object) => !isIncidental(object))
    .map((object) => {
      const { namespace, name = "" } = object.metadata;
      const status = object.kind === "Pod" ? { phase: Object(object.status).phase } : object.status;
      const leaves = leavesOf(strip({ ...object, status } as JsonValue, ""));
      return {
        kind: `${object.kind} ${namespace ? `${namespace}/` : ""}`,
        name: generalName(name),
        leaves,
      };
    });
}
