import { type Owner, owners } from "@slipway/smd-merge/kubernetes";
import { masked } from "../../conventions/secrets.js";
import { EXIT, UsageError } from "../exit.js";
import { findResource, getObject, splitReference } from "../lookup.js";
import type { TargetFlags } from "../options.js";
import { briefValue } from "../rollout/format.js";
import { withTarget } from "../target.js";
import { formatColumns, note, print, printJson } from "../terminal.js";

const MAX_VALUE_LENGTH = 60;

type BlameFlags = TargetFlags & Readonly<{ namespace?: string; output?: string }>;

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
      const rows = fields.map((field) => {
        return [
          field.path,
          field.owners.map(describe).join(", "),
          briefValue(field.value, MAX_VALUE_LENGTH),
        ];
      });
      print(formatColumns([["FIELD", "OWNERS", "VALUE"], ...rows]));
    }
    return EXIT.done;
  });
}

function describe({ manager, operation, subresource }: Owner): string {
  return `${manager} (${operation.toLowerCase()}${subresource ? ` ${subresource}` : ""})`;
}
