import type { JsonObject, JsonValue } from "@slipway/core";
import type { Structs } from "./generated/types.js";
import { elementOf, type GoType, type Struct } from "./struct.js";

export type Visit = (value: JsonObject) => void;

/** What to do to every value of a struct, wherever in an object it stands. */
export type StructEdits = { readonly [Name in keyof Structs]?: (value: Structs[Name]) => void };

export function editOf(edits: StructEdits, struct: Struct): Visit | undefined {
  return edits[struct.name] as Visit | undefined;
}

/**
 * Compiles walks over decoded objects that edit each struct, parents first, and enter only the
 * fields that lead to an edit. A struct is not followed into itself.
 */
export function visitors(
  editsFor: (struct: Struct) => (Visit | undefined)[],
): (struct: Struct) => Visit | undefined {
  const compiled = new Map<Struct, Visit | undefined>();

  function compile(struct: Struct): Visit | undefined {
    if (compiled.has(struct)) return compiled.get(struct);
    compiled.set(struct, undefined);
    const steps = editsFor(struct).filter((edit) => edit !== undefined);
    for (const { name, type } of struct.fields.values()) {
      const element = elementOf(type);
      const visit = element.shape === "struct" && compile(element);
      if (visit) steps.push((value) => visitElements(type, value[name], visit));
    }
    const visitAll: Visit = (value) => {
      for (const step of steps) step(value);
    };
    compiled.set(struct, steps.length > 1 ? visitAll : steps[0]);
    return compiled.get(struct);
  }
  return compile;
}

function visitElements(type: GoType, value: JsonValue | undefined, visit: Visit): void {
  if (value === undefined || value === null) return;
  if ("item" in type) {
    for (const item of Array.isArray(value) ? value : Object.values(value)) {
      visitElements(type.item, item, visit);
    }
  } else {
    visit(value as JsonObject);
  }
}
