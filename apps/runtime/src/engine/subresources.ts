import { Namespace } from "@slipway/client/kinds";
import type { ServedResource } from "../kinds/kind.js";

type Row = Readonly<{ isOffered(resource: ServedResource): boolean }>;

/** The subresources through which a stored object is read and written. */
const SUBRESOURCES = {
  finalize: { isOffered: ({ storage }) => storage === Namespace.plural },
  status: { isOffered: ({ hasStatus }) => hasStatus },
  scale: { isOffered: ({ hasScale }) => hasScale },
} satisfies Record<string, Row>;

export type Subresource = keyof typeof SUBRESOURCES;

export function subresourcesOf(resource: ServedResource): Subresource[] {
  const names = Object.keys(SUBRESOURCES) as Subresource[];
  return names.filter((name) => SUBRESOURCES[name].isOffered(resource));
}
