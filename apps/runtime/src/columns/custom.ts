import type { JsonValue } from "@slipway/core";
import type { CustomResourceColumnDefinition } from "../structs/generated/types.js";
import { parseTime } from "../structs/scalars.js";
import { humanDuration, NAME } from "./cells.js";
import { compileJsonPath } from "./json-path.js";
import type { Table } from "./table.js";

const AGE = { name: "Age", type: "date", jsonPath: ".metadata.creationTimestamp" };

export function customTable(printerColumns: CustomResourceColumnDefinition[] = [AGE]): Table {
  const queries = printerColumns.map(({ type, jsonPath }) => ({
    type,
    query: compileJsonPath(jsonPath),
  }));
  const definitions = printerColumns.map(({ name, type, jsonPath, ...optional }) => ({
    name,
    type,
    format: optional.format ?? "",
    description:
      optional.description ?? `Custom resource definition column (in JSONPath format): ${jsonPath}`,
    priority: optional.priority ?? 0,
  }));
  return {
    columns: [NAME.definition, ...definitions],
    row(object, now) {
      const cells = queries.map(({ type, query }) => cellOf(query?.(object)[0], type, now));
      return { cells: [NAME.cell(object, now), ...cells] };
    },
  };
}

/** A value of another type than its column's is left out, but anything can be shown as a string. */
function cellOf(value: JsonValue | undefined, type: string, now: number): JsonValue {
  if (value === undefined || value === null) return null;
  switch (type) {
    case "string":
      return typeof value === "string" ? value : JSON.stringify(value);
    case "integer":
      return typeof value === "number" ? Math.trunc(value) : null;
    case "date":
      if (value === "") return "<unknown>";
      return typeof value === "string" ? humanDuration(now - parseTime(value)) : null;
    default:
      return typeof value === type ? value : null;
  }
}
