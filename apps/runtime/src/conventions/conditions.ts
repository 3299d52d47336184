import { timestamp } from "@slipway/client";

type Condition = { type: string; status: string; lastTransitionTime?: string | null };

export function findCondition<C extends Condition>(
  conditions: readonly C[] | undefined,
  type: string,
): C | undefined {
  return conditions?.find((condition) => condition.type === type);
}

/** Puts a condition in the place of its type, or last. Its transition time moves with its status. */
export function withCondition<C extends Condition>(
  conditions: readonly C[] | undefined = [],
  next: NoInfer<Omit<C, "lastTransitionTime">>,
  now: number,
): C[] {
  const old = findCondition(conditions, next.type);
  const kept = old?.status === next.status ? old.lastTransitionTime : undefined;
  const timed = { ...next, lastTransitionTime: kept ?? timestamp(now) } as C;
  return old ? conditions.map((it) => (it === old ? timed : it)) : [...conditions, timed];
}

export function withoutCondition<C extends Condition>(
  conditions: readonly C[] | undefined = [],
  type: string,
): C[] {
  return conditions.filter((condition) => condition.type !== type);
}

export function isTrue(conditions: readonly Condition[] | null | undefined, type: string): boolean {
  return conditions?.some((one) => one.type === type && one.status === "True") ?? false;
}
