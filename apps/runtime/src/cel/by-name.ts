/** Reads a table whose keys list, between spaces, the functions that share a row. */
export function byName<Row>(table: Readonly<Record<string, Row>>): ReadonlyMap<string, Row> {
  return new Map(
    Object.entries(table).flatMap(([names, row]) => names.split(" ").map((name) => [name, row])),
  );
}
