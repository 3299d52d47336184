import { type DiscoveredResource, type KubeObject, splitApiVersion } from "@slipway/client";
import { isJsonObject } from "@slipway/core";
import { qualified } from "../../conventions/resources.js";

/** One `--annotate`: an annotation that counts as if the manifests had it. */
export type ExtraAnnotation = Readonly<{
  /** As it was typed. */
  text: string;
  kind: string;
  /** `*` for every object of the kind. */
  name: string;
  key: string;
  value: string;
}>;

/** A name may have colons, as a role's does. A key has none. */
const FORM = /^([A-Za-z][-\w.]*)\/([^/=\s]+):([^:=]+)=(.*)$/s;
const KEY =
  /^(?:(?=[^/]{1,253}\/)[a-z\d](?:[-a-z\d.]*[a-z\d])?\/)?[a-z\d](?:[-\w.]{0,61}[a-z\d])?$/i;

/** Reads `KIND/NAME:KEY=VALUE`. Undefined if it is malformed. */
export function parseExtraAnnotation(text: string): ExtraAnnotation | undefined {
  const [, kind = "", name = "", key = "", value = ""] = FORM.exec(text) ?? [];
  return KEY.test(key) ? { text, kind, name, key, value } : undefined;
}

/** The kind is named as kubectl takes it: `Deployment`, `deployments.apps` or `deploy`. */
export function isAbout(
  extra: ExtraAnnotation,
  object: KubeObject,
  resource?: Partial<DiscoveredResource>,
): boolean {
  const { name, generateName } = object.metadata;
  if (extra.name !== "*" && extra.name !== (name || generateName)) return false;
  const { group } = splitApiVersion(object.apiVersion);
  const names = [object.kind, resource?.plural ?? object.kind, ...(resource?.shortNames ?? [])];
  const spellings = names.flatMap((it) => [it, qualified(it, group)]);
  return spellings.some((it) => it.toLowerCase() === extra.kind.toLowerCase());
}

/** Of two for one key, the later counts. */
export function withExtras(object: KubeObject, extras: readonly ExtraAnnotation[]): KubeObject {
  const given = object.metadata.annotations ?? {};
  // Annotations that are no map are refused at their own line.
  if (extras.length === 0 || !isJsonObject(given)) return object;
  const added = Object.fromEntries(extras.map(({ key, value }) => [key, value]));
  return { ...object, metadata: { ...object.metadata, annotations: { ...given, ...added } } };
}
