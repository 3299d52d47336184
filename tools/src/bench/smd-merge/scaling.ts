import { type MergeType, Schema, type State } from "@slipway/smd-merge";
import type { BenchLine } from "../line.js";
import { timeCall } from "./timing.js";
import { load, perform, store } from "./writes.js";

export const SCALING_CASE = "keyed-list-scaling";

const FIELDS = [
  { name: "name", type: { scalar: "string" } },
  { name: "value", type: { scalar: "numeric" } },
] as const;

/** Applies a change to one item of a list that two managers own. The items are in no order. */
function timeApply(type: MergeType, length: number): number {
  const items = (changed: number) =>
    Array.from({ length }, (_, index) => {
      return { name: `item-${(index * 7919) % length}`, value: index === 0 ? changed : index };
    });
  const blank: State = { object: type.validate(null), managers: new Map() };
  const created = perform(type, blank, { manager: "owner", applies: true, incoming: items(0) });
  const other = { manager: "other", applies: true, incoming: [{ name: "extra", value: 0 }] };
  const live = load(type, store(perform(type, created, other)));
  const write = { manager: "owner", applies: true, incoming: items(-1) };
  const timing = { warmUpMs: 1000, batchMs: 600, batches: 5 };
  return timeCall(() => perform(type, live, write), timing) / 1000;
}

export function measureScaling(): BenchLine {
  const elementType = { map: { fields: FIELDS } };
  const list = { elementType, elementRelationship: "associative", keys: ["name"] } as const;
  const type = new Schema({ types: [{ name: "list", list }] }).type("list");
  const small = timeApply(type, 10_000);
  const large = timeApply(type, 100_000);
  return {
    case: SCALING_CASE,
    unit: "ms for 100,000 items",
    ours: large,
    peer: null,
    peerName: null,
    ratio: null,
    tenThousandItems: small,
    growth: large / small,
  };
}
