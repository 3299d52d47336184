/** Names an object. The empty namespace is an ordinary one, never a wildcard. */
export type Key = Readonly<{ namespace: string; name: string }>;

/** Splits at the first `/`. Without one, the namespace is empty. */
export function parseKey(text: string): Key {
  const slash = text.indexOf("/");
  return { namespace: text.slice(0, Math.max(slash, 0)), name: text.slice(slash + 1) };
}

/** Always `namespace/name`, so `/name` in the empty namespace. */
export function formatKey({ namespace, name }: Key): string {
  return `${namespace}/${name}`;
}
