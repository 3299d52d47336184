import type { Pod } from "../../../structs/generated/types.js";

export const MIRROR = "kubernetes.io/config.mirror";

/** A mirror Pod shows one that a kubelet runs from a file, so the API cannot change it. */
export function isMirror({ metadata }: Pod): boolean {
  return metadata.annotations?.[MIRROR] !== undefined;
}
