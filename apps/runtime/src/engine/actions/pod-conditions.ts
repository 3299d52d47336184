import type { Pod, PodCondition } from "../../structs/generated/types.js";

/** The Pod's conditions with one made true. It keeps its transition time if it already was. */
export function withCondition(
  { status: { conditions = [] } }: Pod,
  wanted: Pick<PodCondition, "type" | "reason" | "message">,
  now: string,
): PodCondition[] {
  const old = conditions.find(({ type }) => type === wanted.type);
  const lastTransitionTime = old?.status === "True" ? old.lastTransitionTime : now;
  const condition = { ...wanted, status: "True", lastProbeTime: null, lastTransitionTime };
  return old ? conditions.map((it) => (it === old ? condition : it)) : [...conditions, condition];
}
