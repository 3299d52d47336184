import type { JsonValue } from "@slipway/core";
import type { KubeObject } from "../../cluster/object.js";
import { isSecret, masked } from "../../cluster/secrets.js";
import type { Item } from "../objects/member.js";
import type { Run } from "../run.js";
import type { Converged } from "../write/converge.js";
import type { Change, Difference } from "./plan-data.js";

const NONE: Difference = { changes: [], handovers: [] };

/** What would change, field by field. For a failure or conflict: what the manifest asks to change. */
export async function differenceOf(item: Item, tried: Converged, run: Run): Promise<Difference> {
  const { verdict, config, before, after } = tried;
  if (verdict.outcome === "created") return { ...NONE, changes: additions(config) };
  if (verdict.outcome === "unchanged" || !before || !item.resource) return NONE;
  // In a malformed Secret, values may stand anywhere.
  if (verdict.outcome === "failed" && isSecret(config)) return NONE;
  const live = JSON.stringify(before);
  const texts = { live, config: JSON.stringify(config), after: after && JSON.stringify(after) };
  const schema = await run.schemas.of(item.resource);
  const difference = run.tasks("compare", { ...texts, manager: run.manager, schema }, live.length);
  if (verdict.outcome === "changed" && !verdict.replaced) return difference;
  // A manifest that is refused may be too malformed to merge.
  return difference.then(
    ({ changes }) => ({ ...NONE, changes }),
    () => NONE,
  );
}

function additions(config: KubeObject): Change[] {
  const { apiVersion, kind, metadata, status, ...content } = masked(config);
  const { name, namespace, ...described } = metadata;
  const added = (prefix: string, fields: object) =>
    Object.entries(fields).map(([key, after]: [string, JsonValue]): Change => {
      return { path: `${prefix}.${key}`, change: "added", after, owners: [] };
    });
  return [...added(".metadata", described), ...added("", content)];
}
