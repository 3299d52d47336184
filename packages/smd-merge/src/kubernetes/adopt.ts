import { checkWriteOptions, invalidOption } from "../options.js";
import { type Owner, ownerId, readEntries, writeEntries } from "./managed-fields.js";
import { asObject, type Written } from "./objects.js";

type AdoptOptions = Readonly<{ manager: string; from?: readonly string[]; subresource?: string }>;

/** What client-side `kubectl apply` calls itself. */
const CLIENT_SIDE_APPLY = "kubectl-client-side-apply";

/**
 * Hands the fields of the updaters named in `from` to the applier `manager`, so that its next
 * apply removes those that it omits. Only managedFields change, and the object itself is returned
 * if there is nothing to adopt. Fields recorded in a version other than the applier's are let go.
 */
export function adopt<T extends object>(object: T, options: AdoptOptions): Written<T>;
export function adopt(given: object, options: AdoptOptions): object {
  const object = asObject("the argument", given);
  checkWriteOptions(options);
  const { manager, from = [CLIENT_SIDE_APPLY] } = options;
  if (!Array.isArray(from) || from.some((name) => typeof name !== "string")) {
    throw invalidOption("from", "a list of managers' names", from);
  }
  const subresource = options.subresource || undefined;
  const entries = readEntries(object);
  const donors = [...entries].filter(
    ([, { owner }]) =>
      owner.operation === "Update" &&
      owner.subresource === subresource &&
      from.includes(owner.manager),
  );
  for (const [donorId, donor] of donors) {
    entries.delete(donorId);
    const owner: Owner = { ...donor.owner, manager, operation: "Apply" };
    const heir = entries.get(ownerId(owner)) ?? { owner, fields: donor.fields };
    if (heir.owner.apiVersion !== owner.apiVersion) continue;
    entries.set(ownerId(owner), { owner: heir.owner, fields: heir.fields.union(donor.fields) });
  }
  return donors.length === 0 ? object : writeEntries(object, entries);
}
