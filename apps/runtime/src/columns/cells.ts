import { formatSelector } from "@slipway/bimultimap";
import type { JsonObject, JsonValue } from "@slipway/core";
import type { LabelSelector, ObjectMeta, PodTemplateSpec } from "../structs/generated/types.js";
import { readSelector } from "../validation/labels.js";
import type { TableColumn } from "./table.js";

export type Typed = { metadata: ObjectMeta };

/** A column's definition, and how to fill it. `now` is in epoch milliseconds. */
export type Column<T> = Readonly<{
  definition: TableColumn;
  cell(object: T, now: number): JsonValue;
}>;

export type Layout<T> = Readonly<{
  columns: readonly Column<T>[];
  conditions?(object: T): JsonObject[] | undefined;
}>;

export type Layouts = Readonly<Record<string, Layout<Typed>>>;

function columnOfType(type: string) {
  return <T>(name: string, cell: Column<T>["cell"]): Column<T> => ({
    definition: { name, type, format: "", description: "", priority: 0 },
    cell,
  });
}

/** Many of Kubernetes' columns say `string` and hold numbers. */
export const text = columnOfType("string");
export const integer = columnOfType("integer");
export const boolean = columnOfType("boolean");
export const date = columnOfType("date");

export function redefine<T>(column: Column<T>, changes: Partial<TableColumn>): Column<T> {
  return { ...column, definition: { ...column.definition, ...changes } };
}

/** Shown by `kubectl get -o wide` alone. */
export function wide<T>(name: string, cell: Column<T>["cell"]): Column<T> {
  return redefine(text(name, cell), { priority: 1 });
}

export const NAME = redefine(
  text<Typed>("Name", ({ metadata }) => metadata.name ?? ""),
  { format: "name" },
);
export const AGE = text<Typed>("Age", ({ metadata }, now) =>
  since(metadata.creationTimestamp, now),
);

export function layout<T extends Typed>(...columns: Column<T>[]): Layout<T> {
  return { columns };
}

const SECONDS = { s: 1, m: 60, h: 3600, d: 86_400, y: 365 * 86_400 };
type Unit = keyof typeof SECONDS;

/** Below each bound, the units that a duration is shown in. */
const PRECISIONS: [below: number, major: Unit, minor?: Unit][] = [
  [2 * SECONDS.m, "s"],
  [10 * SECONDS.m, "m", "s"],
  [3 * SECONDS.h, "m"],
  [8 * SECONDS.h, "h", "m"],
  [2 * SECONDS.d, "h"],
  [8 * SECONDS.d, "d", "h"],
  [2 * SECONDS.y, "d"],
  [8 * SECONDS.y, "y", "d"],
];

export function humanDuration(milliseconds: number): string {
  const exact = Math.trunc(milliseconds / 1000);
  if (!(exact >= -1)) return "<invalid>";
  const seconds = Math.max(exact, 0);
  const [, major, minor] = PRECISIONS.find(([below]) => seconds < below) ?? [0, "y"];
  const rest = minor ? Math.floor((seconds % SECONDS[major]) / SECONDS[minor]) : 0;
  return `${Math.floor(seconds / SECONDS[major])}${major}${rest ? `${rest}${minor}` : ""}`;
}

export function since(time: string | null | undefined, now: number): string {
  return time ? humanDuration(now - Date.parse(time)) : "<unknown>";
}

export const NONE = "<none>";
export const UNSET = "<unset>";

/** The first few items, and how many more there are. */
export function abridged(items: readonly string[], shown = 3, separator = ","): string {
  const more = items.length > shown ? ` + ${items.length - shown} more...` : "";
  return items.slice(0, shown).join(separator) + more;
}

export function labelsText(labels: Record<string, string> | undefined): string {
  const pairs = Object.entries(labels ?? {}).map(([key, value]) => `${key}=${value}`);
  return pairs.sort().join(",") || NONE;
}

export function selectorText(structured: LabelSelector | null | undefined): string {
  if (!structured) return NONE;
  const selector = readSelector(structured);
  return selector ? formatSelector(selector) || NONE : "<error>";
}

export function containerColumns<T>(
  templateOf: (object: T) => PodTemplateSpec | undefined,
  column: typeof wide = wide,
): Column<T>[] {
  const list = (key: "name" | "image") => (object: T) =>
    (templateOf(object)?.spec.containers ?? []).map((container) => container[key]).join(",");
  return [column("Containers", list("name")), column("Images", list("image"))];
}
