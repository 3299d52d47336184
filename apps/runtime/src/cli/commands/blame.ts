import { type OwnedField, type Owner, owners } from "@slipway/smd-merge/kubernetes";
import { masked } from "../../conventions/secrets.js";
import { EXIT, UsageError } from "../exit.js";
import { findResource, getObject, splitReference } from "../lookup.js";
import type { TargetFlags } from "../options.js";
import { briefValue } from "../rollout/output/format.js";
import { withTarget } from "../target.js";
import { formatColumns, note, print, printJson } from "../terminal.js";

const MAX_VALUE_LENGTH = 60;

type BlameFlags = TargetFlags & Readonly<{ namespace?: string; output?: string; status?: boolean }>;

export async function blame(flags: BlameFlags, first = "", second?: string): Promise<number> {
  const [kind, name] = splitReference(first, second);
  if (!name) throw new UsageError("Name the object as KIND/NAME, such as deployment/web.");

  return withTarget(flags, "read", async ({ cluster, namespace: usual }) => {
    const resource = await findResource(cluster, kind);
    const object = await getObject(cluster, resource, {
      namespace: flags.namespace || usual,
      name,
    });
    const fields = owners(masked(object)).filter(({ leaf }) => leaf);
    if (flags.output === "json") {
      printJson({ fields: fields.map(({ path, owners, value }) => ({ path, owners, value })) });
    } else if (fields.length === 0) {
      note("No field of this object has an owner.");
    } else {
      printFields(fields, flags.status);
    }
    return EXIT.done;
  });
}

function printFields(fields: readonly OwnedField[], showsStatus = false): void {
  const shown = fields.filter(({ elements }) => showsStatus || elements[0] !== "status");
  const rows = shown.map(({ path, owners, value }) => [
    path,
    owners.map(describe).join(", "),
    briefValue(value, MAX_VALUE_LENGTH),
  ]);
  if (rows.length > 0) print(`${formatColumns([["FIELD", "OWNERS", "VALUE"], ...rows])}\n`);
  print(formatColumns([["MANAGER", "LAST WROTE"], ...lastWrites(fields)]));
  const folded = fields.length - shown.length;
  if (folded > 0) {
    note(`Fields of the status that are not shown: ${folded}. Add --status to see them.`);
  }
}

/** Newest first. An updater has one entry for each API version that it wrote in. */
function lastWrites(fields: readonly OwnedField[]): [manager: string, time: string][] {
  const times = new Map<string, string>();
  for (const owner of fields.flatMap(({ owners }) => owners)) {
    const manager = describe(owner);
    const time = owner.time ?? "";
    if (time >= (times.get(manager) ?? "")) times.set(manager, time);
  }
  const newestFirst = [...times].sort(([, a], [, b]) => b.localeCompare(a));
  return newestFirst.map(([manager, time]) => [manager, time || "unknown"]);
}

function describe({ manager, operation, subresource }: Owner): string {
  return `${manager} (${operation.toLowerCase()}${subresource ? ` ${subresource}` : ""})`;
}
