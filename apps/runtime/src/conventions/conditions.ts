import type { Condition } from "@slipway/client";

type Conditions = readonly Pick<Condition, "type" | "status">[] | null | undefined;

export function isTrue(conditions: Conditions, type: string): boolean {
  return conditions?.some((one) => one.type === type && one.status === "True") ?? false;
}
