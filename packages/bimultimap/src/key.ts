import { describeType, invalidArgument, SlipwayError } from "@slipway/core";
import type { Labels } from "./selector/selector.js";

/** Names an object. The empty namespace is an ordinary one, never a wildcard. */
export type Key = Readonly<{ namespace: string; name: string }>;

/** A Kubernetes object. All is optional, as in the types of most clients, but it needs a name. */
export type WithMetadata = Readonly<{
  metadata?:
    | Readonly<{
        name?: string | undefined;
        namespace?: string | undefined;
        labels?: Labels | null | undefined;
      }>
    | undefined;
}>;

/** A key, or a Kubernetes object that stands for its own. */
export type Named = Key | WithMetadata;

function isKey(item: Named): item is Key {
  return typeof (item as Key)?.namespace === "string" && typeof (item as Key).name === "string";
}

export function keyOf(item: Named): Key {
  if (isKey(item)) return item;
  const name = item?.metadata?.name;
  const namespace = item?.metadata?.namespace ?? "";
  if (typeof name === "string" && typeof namespace === "string") return { namespace, name };
  const message =
    typeof item === "object"
      ? 'An item needs a namespace and a name, or else metadata.name. Use "" for no namespace.'
      : `A key must be an object, got ${describeType(item)}. For text, use parseKey.`;
  throw new SlipwayError("INVALID_KEY", message);
}

export function ownLabels(item: Named): Labels | null | undefined {
  return isKey(item) ? undefined : item.metadata?.labels;
}

/** Splits at the first `/`. Without one, the namespace is empty. */
export function parseKey(text: string): Key {
  if (typeof text !== "string") throw invalidArgument("text", "a string", text);
  const slash = text.indexOf("/");
  return { namespace: text.slice(0, Math.max(slash, 0)), name: text.slice(slash + 1) };
}

/** Always `namespace/name`, so `/name` in the empty namespace. */
export function formatKey(item: Named): string {
  const { namespace, name } = keyOf(item);
  return `${namespace}/${name}`;
}
