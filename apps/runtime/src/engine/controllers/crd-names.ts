import type { Condition } from "../../cluster/object.js";
import { isEstablished } from "../catalog.js";
import type { CrdNames, CrdOutline } from "../stored-object.js";

type Clash = Readonly<{ reason: string; name: string }>;

const resourceNames = (names: CrdNames | undefined): (string | undefined)[] => [
  names?.plural,
  names?.singular,
  ...(names?.shortNames ?? []),
];
const kindNames = (names: CrdNames | undefined) => [names?.kind, names?.listKind];

function findClash(wanted: CrdNames, others: readonly CrdOutline[]): Clash | undefined {
  const resources = new Set(others.flatMap(({ status }) => resourceNames(status.acceptedNames)));
  const kinds = new Set(others.flatMap(({ status }) => kindNames(status.acceptedNames)));
  // Kubernetes reports the last of these that clashes.
  const checks: [reason: string, names: (string | undefined)[], taken: Set<string | undefined>][] =
    [
      ["ListKindConflict", [wanted.listKind], kinds],
      ["KindConflict", [wanted.kind], kinds],
      ["ShortNamesConflict", wanted.shortNames ?? [], resources],
      ["SingularConflict", [wanted.singular], resources],
      ["PluralConflict", [wanted.plural], resources],
    ];
  for (const [reason, names, taken] of checks) {
    const name = names.find((candidate) => candidate && taken.has(candidate));
    if (name) return { reason, name };
  }
  return undefined;
}

/** The status that a CRD should have beside the others of its group. Once established, always so. */
export function statusFor(
  crd: CrdOutline,
  others: readonly CrdOutline[],
  time: string,
): CrdOutline["status"] {
  const clash = findClash(crd.spec.names, others);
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
    acceptedNames: clash ? crd.status.acceptedNames : crd.spec.names,
    conditions: [...conditions, ...rest],
  };
}
