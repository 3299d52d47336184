// OpenAPI does not say which fields the server sends as null. Go's struct tags do.
import { apiVersionOf, type Resource } from "@slipway/client";
import { json } from "../../../apps/runtime/dist/structs/generated/structs.js";
import { referencesOf, type Schemas } from "./client-types.js";

/** As `structTable` writes them. The flags `e` and `z` are `omitempty` and `omitzero`. */
type Row = [name: string, type: string, number: number, flags: string];

/** Other required fields are taken to be never null, since validation refuses them empty. */
const REQUIRED_YET_NULL = ["io.k8s.api.discovery.v1.EndpointSlice.endpoints"];

const table: Record<string, string | Row[]> = JSON.parse(json);

function rowsOf(struct: string): Row[] {
  const rows = table[struct];
  if (!Array.isArray(rows)) return [];
  return rows.flatMap((row) => (row[0] === "" ? rowsOf(row[1]) : [row]));
}

function isSentAsNull([, type, , flags]: Row): boolean {
  if (/^(Micro)?Time$/.test(type)) return !flags.includes("z");
  return /^(\*|\[\]|map\[|bytes$)/.test(type) && !/[ez]/.test(flags);
}

/** Each as `SCHEMA.FIELD`. It walks the schemas and the structs side by side, from each kind. */
export function nullableFields(
  kinds: ReadonlyMap<string, Resource>,
  schemas: Schemas,
): Set<string> {
  const nullable = new Set(REQUIRED_YET_NULL);
  const structs = new Map<string, string>();
  for (const [id, it] of kinds) structs.set(id, String(table[`${apiVersionOf(it)} ${it.kind}`]));
  for (const [id, struct] of structs) {
    const { properties = {}, required = [] } = schemas.get(id) ?? {};
    for (const row of rowsOf(struct)) {
      const [field, type] = row;
      if (isSentAsNull(row) && !required.includes(field)) nullable.add(`${id}.${field}`);
      const [target] = referencesOf(properties[field] ?? {});
      if (target) structs.set(target, type.replace(/^.*[*\]]/, ""));
    }
  }
  return nullable;
}
