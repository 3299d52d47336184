import { withCondition } from "../../conventions/conditions.js";
import type { Pod, PodCondition } from "../../structs/generated/types.js";

/** The Pod's conditions with one made true. It keeps its transition time if it already was. */
export function withTrueCondition(
  { status: { conditions = [] } }: Pod,
  wanted: Pick<PodCondition, "type" | "reason" | "message">,
  now: number,
): PodCondition[] {
  return withCondition(conditions, { ...wanted, status: "True", lastProbeTime: null }, now);
}
