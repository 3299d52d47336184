import type { Condition, KubeObject, OwnerReference } from "@slipway/client";
import type { JsonObject } from "@slipway/core";

export type CrdNames = {
  kind: string;
  plural: string;
  singular?: string;
  listKind?: string;
  shortNames?: string[];
  categories?: string[];
};

/** A CRD without its schemas, which can be a megabyte. */
export type CrdOutline = {
  /** Changes whenever the whole `spec` does. */
  hash: string;
  spec: { group: string; scope: string; names: CrdNames; versions: JsonObject[] };
  status: { acceptedNames?: CrdNames; conditions?: Condition[] | null };
};

/**
 * All that the main thread knows of an object without parsing it.
 * It is part of the state file's format, so a change here needs a migration there.
 */
export type Header = Readonly<{
  namespace: string;
  name: string;
  uid: string;
  apiVersion: string;
  labels?: Record<string, string>;
  owners?: OwnerReference[];
  finalizers?: string[];
  isDeleting?: true;
  /** The values that field selectors match. */
  fields?: Record<string, string>;
  /** What no other object may hold, such as a cluster IP. */
  claims?: string[];
  /** Of a custom resource: the hash of the CRD that pruned and defaulted it. */
  crdHash?: string;
  /** Of a CRD. */
  outline?: CrdOutline;
}>;

export type StoredObject = Header & Readonly<{ revision: number; json: string }>;

// Objects are laid out as `{"kind":…,"apiVersion":…,"metadata":{"resourceVersion":"…",…},…}`,
// so that the main thread can edit those first fields as text.
const METADATA = '"metadata":{';
const VERSION = '"resourceVersion":"';

/** Leaves out the resourceVersion, which `withRevision` puts in. The object must have a name. */
export function serialize({ kind, apiVersion, metadata, ...content }: KubeObject): string {
  const head = JSON.stringify({ kind, apiVersion }).slice(0, -1);
  const meta = JSON.stringify({ ...metadata, resourceVersion: undefined }).slice(1);
  const rest = JSON.stringify(content);
  return `${head},${METADATA}${meta}${rest === "{}" ? "}" : `,${rest.slice(1)}`}`;
}

function withRevision(json: string, revision: number): string {
  const start = json.indexOf(METADATA) + METADATA.length;
  const end = json.startsWith(VERSION, start) ? json.indexOf(",", start) + 1 : start;
  return `${json.slice(0, start)}${VERSION}${revision}",${json.slice(end)}`;
}

/** Items of a built-in kind's list have no `kind` or `apiVersion`. */
export function withoutType(json: string): string {
  return `{${json.slice(json.indexOf(METADATA))}`;
}

/** An object at a revision. Revision 0 is for one that was never stored, as in a dry run. */
export function atRevision(header: Header, json: string, revision: number): StoredObject {
  return { ...header, revision, json: revision === 0 ? json : withRevision(json, revision) };
}
