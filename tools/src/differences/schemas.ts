import type { JsonObject, JsonValue } from "@slipway/core";

export type Schema = Readonly<{
  /** Of a built-in type, without its package: `Quantity`, `PodSpec`. */
  name?: string;
  type?: string;
  format?: string;
  enum?: JsonValue[];
  required?: string[];
  properties?: Record<string, Schema>;
  additionalProperties?: Schema | boolean;
  items?: Schema;
  allOf?: Schema[];
  $ref?: string;
  "x-kubernetes-int-or-string"?: boolean;
  "x-kubernetes-group-version-kind"?: { group: string; version: string; kind: string }[];
}>;

/** Volume sources of single vendors, which Slipway does not validate. */
const VENDORS =
  /^(awsElasticBlockStore|azureDisk|azureFile|cephfs|cinder|fc|flexVolume|flocker|gcePersistentDisk|gitRepo|glusterfs|iscsi|photonPersistentDisk|portworxVolume|quobyte|rbd|scaleIO|storageos|vsphereVolume)$/;
/** A server fills these in, or takes them for preconditions. */
const SERVERS_OWN =
  /^(uid|resourceVersion|managedFields|selfLink|(creation|deletion)Timestamp|deletionGracePeriodSeconds|namespace)$/;

/** The OpenAPI v3 document of one API version. */
export class Schemas {
  readonly #named: Record<string, Schema>;

  constructor(document: JsonObject) {
    this.#named = (document.components as { schemas: Record<string, Schema> }).schemas;
  }

  ofKind(kind: string): Schema {
    const isIt = (schema: Schema) =>
      schema["x-kubernetes-group-version-kind"]?.some((it) => it.kind === kind);
    const schema = Object.values(this.#named).find(isIt);
    if (!schema) throw new Error(`The real server has no schema of ${kind}`);
    const { apiVersion: _, kind: __, ...properties } = schema.properties ?? {};
    return { ...schema, properties };
  }

  /** Follows a reference, and leaves out the fields that are not to be edited. */
  resolve(schema: Schema | boolean | undefined): Schema {
    if (typeof schema !== "object") return {};
    const id = (schema.$ref ?? schema.allOf?.[0]?.$ref)?.split("/").at(-1);
    const found = id ? { ...this.#named[id], name: id.split(".").at(-1) } : schema;
    const isEdited = ([key]: [string, Schema]) =>
      !VENDORS.test(key) && !(found.name === "ObjectMeta" && SERVERS_OWN.test(key));
    return found.properties
      ? {
          ...found,
          properties: Object.fromEntries(Object.entries(found.properties).filter(isEdited)),
        }
      : found;
  }
}
