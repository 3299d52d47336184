import { isJsonObject, type JsonObject, type JsonValue } from "@slipway/core";

export type Stored = JsonObject & {
  apiVersion: string;
  kind: string;
  metadata: JsonObject & { name: string; namespace?: string };
};

const asObject = (value: JsonValue | undefined): JsonObject => (isJsonObject(value) ? value : {});

const asObjects = (value: JsonValue | undefined): JsonObject[] =>
  Array.isArray(value) ? value.map(asObject) : [];

/** Removes, in place, what differs from one cluster or moment to the next. */
export function removeVolatile(object: Stored): void {
  const { metadata, kind } = object;
  if (kind === "Job") removeValue(object, metadata.uid);
  delete object.status;
  for (const name of ["uid", "resourceVersion", "creationTimestamp"]) delete metadata[name];
  if (metadata.managedFields) {
    const entries = asObjects(metadata.managedFields).filter((it) => it.subresource !== "status");
    for (const entry of entries) delete entry.time;
    metadata.managedFields = entries;
  }
  if (kind !== "Service") return;
  const spec = asObject(object.spec);
  if (spec.clusterIP !== "None") for (const name of ["clusterIP", "clusterIPs"]) delete spec[name];
  delete spec.healthCheckNodePort;
  for (const port of asObjects(spec.ports)) delete port.nodePort;
}

/** In place. Slipway applies a Secret's `stringData` as `data`, and so owns it there. */
export function moveStringDataOwnership({ metadata }: Stored): void {
  for (const entry of asObjects(metadata.managedFields)) {
    const fields = asObject(entry.fieldsV1);
    const keys = { ...asObject(fields["f:data"]), ...asObject(fields["f:stringData"]) };
    if (Object.keys(keys).length > 0) fields["f:data"] = keys;
    delete fields["f:stringData"];
  }
}

function removeValue(tree: JsonValue, unwanted: JsonValue | undefined): void {
  if (!isJsonObject(tree)) return;
  for (const [key, value] of Object.entries(tree)) {
    if (value === unwanted) delete tree[key];
    else removeValue(value, unwanted);
  }
}
