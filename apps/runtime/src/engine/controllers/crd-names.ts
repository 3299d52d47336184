import type { Condition } from "@slipway/client";
import { isEstablished } from "../catalog.js";
import type { CrdNames, CrdOutline } from "../stored-object.js";

type Clash = Readonly<{ reason: string; name: string }>;

// Within a group, the names in each of these lists share one space. The last clash is reported.
const RESOURCE_FIELDS = ["plural", "singular", "shortNames"] as const;
const KIND_FIELDS = ["kind", "listKind"] as const;

/** Takes each wanted name that is free, and keeps the accepted one in place of each that is not. */
function acceptNames({ spec, status }: CrdOutline, others: readonly CrdOutline[]) {
  const names: CrdNames = { ...spec.names };
  let clash: Clash | undefined;
  for (const fields of [RESOURCE_FIELDS, KIND_FIELDS]) {
    const taken = others.flatMap((other) =>
      fields.flatMap((it) => other.status.acceptedNames?.[it] ?? []),
    );
    for (const field of fields) {
      const name = [spec.names[field] ?? []].flat().find((wanted) => taken.includes(wanted));
      if (name === undefined) continue;
      clash = { reason: `${field.charAt(0).toUpperCase()}${field.slice(1)}Conflict`, name };
      const accepted = status.acceptedNames?.[field];
      if (accepted === undefined) delete names[field];
      else Object.assign(names, { [field]: accepted });
    }
  }
  return { names, clash };
}

/** The status that a CRD should have beside the others of its group. Once established, always so. */
export function statusFor(
  crd: CrdOutline,
  others: readonly CrdOutline[],
  time: string,
): CrdOutline["status"] {
  const { names, clash } = acceptNames(crd, others);
  const accepted = clash
    ? { status: "False", reason: clash.reason, message: `"${clash.name}" is already in use` }
    : { status: "True", reason: "NoConflicts", message: "no conflicts found" };
  const established =
    clash && !isEstablished(crd)
      ? { status: "False", reason: "NotAccepted", message: "not all names are accepted" }
      : {
          status: "True",
          reason: "InitialNamesAccepted",
          message: "the initial names have been accepted",
        };

  const before = crd.status.conditions ?? [];
  const ours = Object.entries({ NamesAccepted: accepted, Established: established });
  const conditions = ours.map(([type, condition]): Condition => {
    const same = before.find((old) => old.type === type && old.status === condition.status);
    return { type, ...condition, lastTransitionTime: same?.lastTransitionTime ?? time };
  });
  const rest = before.filter((old) => !conditions.some(({ type }) => type === old.type));
  return {
    acceptedNames: names,
    conditions: [...conditions, ...rest],
  };
}
