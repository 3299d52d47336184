// What a control plane starts with is written here, on the main thread and in its final form,
// because starting a worker would take longer than all the rest of the start.
import { type KubeObject, nameOf, timestamp } from "@slipway/client";
import { CRD_STORAGE, NAMESPACE_STORAGE } from "../catalog.js";
import { NAMESPACE_FINALIZER } from "../controllers/finalizers.js";
import type { Engine } from "../engine.js";
import { headerOf } from "../state/header.js";
import { atRevision, type Header, serialize } from "../stored-object.js";

const SYSTEM_NAMESPACES = ["default", "kube-node-lease", "kube-public", "kube-system"];
const NAME_LABEL = "kubernetes.io/metadata.name";

/** Creates the namespaces that every cluster has, unless they are there. */
export function bootstrap(engine: Engine): Promise<void> {
  return ensureNamespaces(engine, SYSTEM_NAMESPACES);
}

export async function ensureNamespaces(engine: Engine, names: readonly string[]): Promise<void> {
  const isMissing = (name: string): boolean =>
    name !== "" && !engine.state.latest(NAMESPACE_STORAGE, { namespace: "", name });
  const managedFields = [
    {
      manager: "kube-apiserver",
      operation: "Update",
      apiVersion: "v1",
      time: timestamp(engine.clock.now()),
      fieldsType: "FieldsV1",
      fieldsV1: { "f:metadata": { "f:labels": { ".": {}, [`f:${NAME_LABEL}`]: {} } } },
    },
  ];
  const creations = [...new Set(names)].filter(isMissing).map((name) => {
    const namespace = {
      apiVersion: "v1",
      kind: "Namespace",
      metadata: { name, labels: { [NAME_LABEL]: name }, managedFields },
      spec: { finalizers: [NAMESPACE_FINALIZER] },
      status: { phase: "Active" },
    };
    return store(engine, NAMESPACE_STORAGE, namespace, { fields: { "status.phase": "Active" } });
  });
  await Promise.all(creations);
}

/** Stores one of our own CRDs, which already has its defaults and its established status. */
export function presetCrd(engine: Engine, crd: KubeObject): Promise<void> {
  return store(engine, CRD_STORAGE, crd);
}

/** An object with its defaults, and those parts of its header that its kind would add. */
export type Preset = Readonly<{ object: KubeObject }> & Pick<Header, "fields" | "claims">;

/** Stores each of the built-in objects, unless its name or what it claims is taken. */
export async function presetMissing(engine: Engine, presets: readonly Preset[]): Promise<void> {
  const { state, catalog } = engine;
  const creations = presets.map(({ object, ...header }) => {
    const storage = catalog.findType(object.apiVersion, object.kind)?.resource.storage;
    if (!storage) throw new Error(`${object.kind} is not served.`);
    const isTaken =
      state.latest(storage, nameOf(object)) || header.claims?.some((it) => state.holderOf(it));
    return isTaken ? undefined : store(engine, storage, object, header);
  });
  await Promise.all(creations);
}

function store(
  { state, clock, newUid }: Engine,
  storage: string,
  content: KubeObject,
  header?: Omit<Preset, "object">,
): Promise<void> {
  const { creationTimestamp = timestamp(clock.now()) } = content.metadata;
  const identity = { uid: newUid(storage, nameOf(content)), creationTimestamp };
  const object = { ...content, metadata: { ...content.metadata, ...identity } };
  const stored = atRevision(
    { ...headerOf(object), ...header },
    serialize(object),
    state.nextRevision,
  );
  return state.append(storage, stored, stored);
}
