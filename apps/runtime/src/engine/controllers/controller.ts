import type { JsonValue } from "@slipway/core";
import { notServed } from "../../conventions/api-errors.js";
import type { Engine } from "../engine.js";
import type { Change } from "../state/collection.js";
import type { StoredObject } from "../stored-object.js";
import type { DeleteParameters, Subresource } from "../write/write-request.js";

/** A stored object and where it is stored. */
export type Located = Readonly<{ storage: string; object: StoredObject }>;

/** One of the engine's own controllers. It works from headers, and keeps nothing across restarts. */
export interface Controller {
  /** The keys that a change makes worth a look. At the start, every object counts as just created. */
  keysFor(change: Omit<Change, "revision">): Iterable<string>;
  reconcile(key: string): Promise<void>;
}

const CONTROLLER_MANAGER = "kube-controller-manager";

/** A merge patch that holds only if the object is still as the controller saw it. */
export async function patchObject(
  engine: Engine,
  { storage, object }: Located,
  patch: Readonly<{ metadata?: Record<string, JsonValue>; [field: string]: JsonValue | undefined }>,
  {
    manager = CONTROLLER_MANAGER,
    subresource,
  }: { manager?: string; subresource?: Subresource } = {},
): Promise<void> {
  const endpoint = engine.catalog.forStorage(storage);
  if (!endpoint) throw notServed();
  const { namespace, name, revision } = object;
  const metadata = { ...patch.metadata, resourceVersion: String(revision) };
  const body = JSON.stringify({ ...patch, metadata });
  const address = { namespace, name, subresource };
  await engine.write(endpoint, { verb: "patch", type: "merge", ...address, manager, body });
}

export function removeFinalizer(
  engine: Engine,
  located: Located,
  finalizer: string,
): Promise<void> {
  const finalizers = located.object.finalizers?.filter((name) => name !== finalizer) ?? null;
  return patchObject(engine, located, { metadata: { finalizers } });
}

export async function deleteObjects(
  engine: Engine,
  storage: string,
  objects: readonly StoredObject[],
  parameters: DeleteParameters,
): Promise<void> {
  const endpoint = engine.catalog.forStorage(storage);
  if (!endpoint) return;
  await engine.deleteAll(endpoint, objects, {
    verb: "delete",
    encoding: "json",
    body: "",
    parameters,
  });
}
