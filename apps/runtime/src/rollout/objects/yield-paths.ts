// The paths of `slipway.dev/yield`. They are written as conflicts print them, with `[*]` for any item.
import { isJsonObject, type JsonValue } from "@slipway/core";
import type { Path, PathElement } from "@slipway/smd-merge";
import { valueAt } from "../../conventions/value-at.js";

/** A name between dots, or the key fields that an item must have. `[*]` asks for none. */
type Step = string | Readonly<Record<string, string>>;

export type YieldPath = Readonly<{ text: string; steps: readonly Step[] }>;

const QUOTED = String.raw`"(?:[^"\\]|\\.)*"`;
const KEY_FIELD = new RegExp(String.raw`(\w+)=(${QUOTED}|[^\s,"[\]]+)`, "g");
const ITEM = String.raw`\[(?:\*|${KEY_FIELD.source}(?:,\s*${KEY_FIELD.source})*)\]`;
/** Only the keys of a ConfigMap or Secret may begin with a dot. */
const NAME = String.raw`\.(?:[^\s.,"*[\]]+|(?<=^\.(?:binaryD|d)ata\.)(?=\.))`;
const STEP = new RegExp(`${NAME}|${ITEM}`, "gy");
/** Commas and white space part one path from the next, except within brackets. */
const ENTRY = new RegExp(String.raw`(?:\[(?:${QUOTED}|[^"[\]])*\]|[^\s,])+`, "g");

/** Each path of the annotation, with its steps unless it is malformed. */
export function parseYieldPaths(annotation: string): { text: string; steps?: Step[] }[] {
  return (annotation.match(ENTRY) ?? []).map((text) => {
    const dotted = text.startsWith(".") ? text : `.${text}`;
    const parts = dotted.match(STEP) ?? [];
    return parts.join("") === dotted ? { text, steps: parts.map(stepOf) } : { text };
  });
}

function stepOf(part: string): Step {
  if (part.startsWith(".")) return part.slice(1);
  const unquoted = (value: string) => value.replace(/^"|"$/g, "").replace(/\\(.)/g, "$1");
  return Object.fromEntries(
    [...part.matchAll(KEY_FIELD)].map(([, name, value = ""]) => [name, unquoted(value)]),
  );
}

/** Whether a field is the one that the path names, or lies inside it. */
export function covers({ steps }: YieldPath, field: Path): boolean {
  let rest: readonly Step[] | undefined = steps;
  for (const element of field) {
    if (!rest?.length) break;
    rest =
      typeof element === "string"
        ? afterName(rest, element)
        : afterItem(rest, keyFieldsOf(element));
  }
  // An atomic list has one owner for all of its items.
  return rest?.every((step) => typeof step !== "string" && Object.keys(step).length === 0) ?? false;
}

/** Whether the path leads to anything in this value. */
export function leadsAnywhere(steps: readonly Step[] | undefined, value: JsonValue): boolean {
  if (!steps) return false;
  if (steps.length === 0) return true;
  if (Array.isArray(value)) {
    return value.some((item) => leadsAnywhere(afterItem(steps, item), item));
  }
  if (!isJsonObject(value)) return false;
  return Object.entries(value).some(([name, inner]) =>
    leadsAnywhere(afterName(steps, name), inner),
  );
}

/** A name with dots in it, such as an annotation's, takes several steps. */
function afterName(steps: readonly Step[], name: string): readonly Step[] | undefined {
  const parts = name.split(".");
  return parts.every((part, index) => steps[index] === part)
    ? steps.slice(parts.length)
    : undefined;
}

function afterItem([step, ...rest]: readonly Step[], item: JsonValue): readonly Step[] | undefined {
  if (typeof step !== "object") return undefined;
  const matches = Object.entries(step).every(
    ([name, text]) => String(valueAt(item, name)) === text,
  );
  return matches ? rest : undefined;
}

function keyFieldsOf(element: Exclude<PathElement, string>): JsonValue {
  if (typeof element === "number" || !("key" in element)) return {};
  return Object.fromEntries(element.key.map(({ name, value }) => [name, value]));
}
