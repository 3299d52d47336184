import type { KubeObject } from "@slipway/client";
import type { JsonValue } from "@slipway/core";
import { isSecret, masked } from "../../conventions/secrets.js";
import type { Change, Difference } from "../merge/compare.js";
import type { Item } from "../objects/member.js";
import type { Merger } from "../target/merger.js";
import type { Converged, WritePolicy } from "../write/step.js";

const NONE: Difference = { changes: [], handovers: [] };

/** What would change, field by field. For a failure or conflict: what the manifest asks to change. */
export async function differenceOf(
  item: Item,
  tried: Converged,
  policy: WritePolicy,
  merger: Merger,
): Promise<Difference> {
  const { verdict, config, before, after } = tried;
  if (verdict.outcome === "created") return { ...NONE, changes: additions(config) };
  if (verdict.outcome === "unchanged" || !before || !item.resource) return NONE;
  // In a malformed Secret, values may stand anywhere.
  if (verdict.outcome === "failed" && isSecret(config)) return NONE;
  const ownership = { manager: policy.fieldManager, adopts: policy.adopt };
  const difference = merger.compare(item.resource, { config, live: before, after }, ownership);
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
