import { apply, type MergeType, Schema, type State } from "@slipway/smd-merge";
import { alternate, type Sampler, sampler } from "../compare.js";
import { times } from "../inputs.js";
import { type BenchLine, NO_PEER } from "../line.js";

export const SCALING_CASE = "keyed-list-scaling";

/** Long enough that each sample of the large list holds several collections. */
const SAMPLE_MS = 600;

const FIELDS = [
  { name: "name", type: { scalar: "string" } },
  { name: "value", type: { scalar: "numeric" } },
] as const;

/** Applies a change to one item of a parsed list that two managers own. The items are in no order. */
function applyToList(type: MergeType, length: number): Sampler {
  const items = (changed: number) => {
    const list = times(length, (index) => {
      return { name: `item-${(index * 7919) % length}`, value: index === 0 ? changed : index };
    });
    return JSON.parse(JSON.stringify(list));
  };
  const blank: State = { object: type.validate(null), managers: new Map() };
  const created = apply(blank, type.validate(items(0)), { manager: "owner" });
  const live = apply(created, type.validate([{ name: "extra", value: 0 }]), { manager: "other" });
  return sampler([[items(-1)]], (config) => {
    return apply(live, type.validate(config), { manager: "owner" }).managers.size;
  });
}

export async function measureScaling(): Promise<BenchLine> {
  const elementType = { map: { fields: FIELDS } };
  const list = { elementType, elementRelationship: "associative", keys: ["name"] } as const;
  const type = new Schema({ types: [{ name: "list", list }] }).type("list");
  const sides = [applyToList(type, 10_000), applyToList(type, 100_000)] as const;
  const [small, large] = await alternate(sides, { sampleMs: SAMPLE_MS });
  return {
    case: SCALING_CASE,
    unit: "ms for 100,000 items",
    ours: large.nanos / 1e6,
    ...NO_PEER,
    tenThousandItems: small.nanos / 1e6,
    growth: large.nanos / small.nanos,
  };
}
