// What the annotations of Helm and Argo CD say of a hook.
import type { KubeObject } from "@slipway/client";
import { ARGO_HOOK, HELM_HOOK } from "../../conventions/hook-annotations.js";
import { valueAt } from "../../conventions/value-at.js";
import { annotationOf, annotationPath, GROUP_KEYS, wholeNumberAt } from "./annotations.js";

export type Occasion = "install" | "upgrade" | "rollback" | "delete";

/** Where in a run a hook goes: `during` is among the ordinary objects, in its group. */
export type Moment = "before" | "during" | "after" | "failure";

type DeletePolicy = "succeeded" | "failed" | "before-creation";

type Phase = Readonly<{ name: string; moment?: Moment; occasions: readonly Occasion[] }>;

export type Hook = Readonly<{
  tool: "helm" | "argo";
  /** A phase with no occasions, such as `test`, never runs. */
  phases: readonly Phase[];
  /** Lower ones go first. It is Helm's weight, or Argo CD's wave. */
  weight: number;
  deletePolicies: ReadonlySet<DeletePolicy>;
}>;

/** Hears of an annotation that cannot be used. The text follows its key. */
export type Complain = (key: string, text: string) => void;

const SYNC: readonly Occasion[] = ["install", "upgrade", "rollback"];
const HELM_WEIGHT = "helm.sh/hook-weight";

const never = (name: string): Phase => ({ name, occasions: [] });

/** Argo CD ignores Helm's annotation where there is one of its own, so it comes first. */
const TOOLS = [
  {
    tool: "argo",
    key: ARGO_HOOK,
    weightKeys: [...GROUP_KEYS, HELM_WEIGHT],
    phases: [
      { name: "PreSync", moment: "before", occasions: SYNC },
      { name: "Sync", moment: "during", occasions: SYNC },
      { name: "PostSync", moment: "after", occasions: SYNC },
      { name: "SyncFail", moment: "failure", occasions: SYNC },
      { name: "PreDelete", moment: "before", occasions: ["delete"] },
      { name: "PostDelete", moment: "after", occasions: ["delete"] },
      never("Skip"),
    ],
  },
  {
    tool: "helm",
    key: HELM_HOOK,
    weightKeys: [HELM_WEIGHT, ...GROUP_KEYS],
    phases: [
      ...[...SYNC, "delete" as const].flatMap((occasion): Phase[] => [
        { name: `pre-${occasion}`, moment: "before", occasions: [occasion] },
        { name: `post-${occasion}`, moment: "after", occasions: [occasion] },
      ]),
      ...["test", "test-success", "test-failure"].map(never),
    ],
  },
] as const;

const DELETE_POLICIES: Readonly<Record<string, readonly { name: string; policy: DeletePolicy }[]>> =
  {
    "helm.sh/hook-delete-policy": [
      { name: "before-hook-creation", policy: "before-creation" },
      { name: "hook-succeeded", policy: "succeeded" },
      { name: "hook-failed", policy: "failed" },
    ],
    "argocd.argoproj.io/hook-delete-policy": [
      { name: "BeforeHookCreation", policy: "before-creation" },
      { name: "HookSucceeded", policy: "succeeded" },
      { name: "HookFailed", policy: "failed" },
    ],
  };

/** Undefined for an ordinary object. */
export function readHook(object: KubeObject, complain: Complain): Hook | undefined {
  const has = (key: string) => (valueAt(object, ...annotationPath(key)) ?? null) !== null;
  const found = TOOLS.find(({ key }) => has(key));
  // Helm 2 marked CRDs like this to have them go first, as they do here anyway.
  if (!found || annotationOf(object, found.key) === "crd-install") return undefined;

  const phases = readChoices<Phase>(object, found.key, found.phases, complain);
  const weightKey = found.weightKeys.find(has);
  const weight = weightKey ? wholeNumberAt(object, weightKey) : 0;
  if (weightKey && Number.isNaN(weight)) {
    complain(weightKey, 'must be a whole number in quotes, such as "1"');
  }
  const stated = Object.entries(DELETE_POLICIES)
    .filter(([key]) => has(key))
    .flatMap(([key, choices]) => readChoices(object, key, choices, complain))
    .map(({ policy }) => policy);
  const deletePolicies = new Set<DeletePolicy>(stated.length > 0 ? stated : ["before-creation"]);
  return { tool: found.tool, phases, weight, deletePolicies };
}

/** The phase in which a hook runs at this moment of this occasion, if it does. */
export function phaseAt(hook: Hook, moment: Moment, occasion: Occasion): Phase | undefined {
  return hook.phases.find((it) => it.moment === moment && it.occasions.includes(occasion));
}

export function runsOn(hook: Hook, occasion: Occasion): boolean {
  return hook.phases.some(({ occasions }) => occasions.includes(occasion));
}

/** The entries of a list with commas, in any case. There must be one at least. */
function readChoices<Choice extends { name: string }>(
  object: KubeObject,
  key: string,
  choices: readonly Choice[],
  complain: Complain,
): Choice[] {
  const entries = annotationOf(object, key)
    .split(",")
    .map((entry) => entry.trim())
    .filter(Boolean);
  const advice = `Give one or more of these, with commas: ${choices.map(({ name }) => name).join(", ")}`;
  if (entries.length === 0) complain(key, `is empty, or is not text. ${advice}`);
  return entries.flatMap((entry) => {
    const choice = choices.find(({ name }) => name.toLowerCase() === entry.toLowerCase());
    if (!choice) complain(key, `has ${JSON.stringify(entry)}, which is unknown. ${advice}`);
    return choice ?? [];
  });
}
