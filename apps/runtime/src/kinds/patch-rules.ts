import type { GoType } from "../structs/struct.js";
import type { PatchRules } from "./kind.js";

export function patchRulesOf(type: GoType, merges = false, mergeKey?: string): PatchRules {
  const holder = type.shape === "list" ? type.item : type;
  return {
    merges,
    mergeKey,
    field(name) {
      if (holder.shape === "map") return patchRulesOf(holder.item);
      const field = holder.shape === "struct" ? holder.fields.get(name) : undefined;
      return field && patchRulesOf(field.type, field.merges, field.mergeKey);
    },
  };
}
