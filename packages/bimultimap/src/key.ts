import { SlipwayError } from "@slipway/core";

/** Names an object. The empty namespace is an ordinary one, never a wildcard. */
export type Key = Readonly<{ namespace: string; name: string }>;

/** The metadata of a cluster-scoped object has no namespace, and is easily passed as it is. */
export function checkKey({ namespace, name }: Key): void {
  if (typeof namespace === "string" && typeof name === "string") return;
  const message = `An item needs a namespace and a name, got ${namespace}/${name}. Use "" for no namespace.`;
  throw new SlipwayError("INVALID_KEY", message);
}

/** Splits at the first `/`. Without one, the namespace is empty. */
export function parseKey(text: string): Key {
  const slash = text.indexOf("/");
  return { namespace: text.slice(0, Math.max(slash, 0)), name: text.slice(slash + 1) };
}

/** Always `namespace/name`, so `/name` in the empty namespace. */
export function formatKey({ namespace, name }: Key): string {
  return `${namespace}/${name}`;
}
