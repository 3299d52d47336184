import { type KubeObject, keyOf } from "@slipway/client";
import { annotationOf, ROLLOUT } from "../objects/annotations.js";
import { CRD, definedType, type Member, NAMESPACE } from "../objects/member.js";
import { reasonToSpare } from "../traits/sparing.js";

export type Rules = Readonly<{
  /** If given, only objects that carry it may go. */
  stamp?: string;
  /** Objects of this Helm release count as stamped, until one is. */
  helmRelease?: string;
  deleteData?: boolean;
  /** Says why this kind of run does not delete an object. */
  whyLeftAlone?: (member: Member) => string | undefined;
  /** Says why Pods that are on their way out may still need an object. */
  whyInUse?: (member: Member) => string | undefined;
}>;

/** The Helm release that an object says it is in, as `namespace/name`. */
export function helmReleaseOf(live: KubeObject): string {
  const read = (part: string) => annotationOf(live, `meta.helm.sh/release-${part}`);
  return keyOf({ namespace: read("namespace"), name: read("name") });
}

/** Decides what a prune or delete must keep. A Namespace or CRD is to be judged after its contents. */
export class Protection {
  readonly #rules: Rules;
  /** What has to stay, by the Namespace or CRD that would take it along. */
  readonly #survivors = new Map<string, string>();
  /** Recorded objects that are no longer the rollout's. */
  readonly #strangers = new Set<Member>();

  /** `staying` are the objects that the rollout goes on with. */
  constructor(rules: Rules, staying: Iterable<Member> = []) {
    this.#rules = rules;
    for (const member of staying) this.keep(member);
  }

  /** Keeps the Namespace and the CRD of an object that stays. */
  keep(member: Member): void {
    for (const key of containersOf(member)) this.#survivors.set(key, member.title);
  }

  /** Keeps a Namespace for the sake of something that is no member. */
  keepNamespace(name: string, what: string): void {
    this.#survivors.set(`namespace ${name}`, what);
  }

  /** Why an object must stay, if it must. */
  reasonToKeep(member: Member, live: KubeObject): string | undefined {
    const { deleteData, whyLeftAlone, whyInUse } = this.#rules;
    const elsewhere = this.#whyNotOurs(live);
    if (elsewhere) this.#strangers.add(member);
    // One that only lacks --delete-data keeps nothing else: its Namespace needs that flag too.
    const lasting =
      elsewhere ??
      reasonToSpare(member, live, true) ??
      whyLeftAlone?.(member) ??
      whyInUse?.(member);
    if (lasting) this.keep(member);
    const survivor = this.#survivors.get(contentsOf(member));
    return (
      lasting ??
      reasonToSpare(member, live, deleteData) ??
      (survivor && `${survivor} would go with it`)
    );
  }

  /**
   * The ids of the strangers that can leave the record. One stays for as long as a Namespace or CRD
   * around it is still to be deleted, so that the next run keeps that too.
   */
  forgettable(remaining: readonly Member[]): string[] {
    const pending = new Set(remaining.filter((it) => !this.#strangers.has(it)).map(contentsOf));
    return [...this.#strangers]
      .filter((it) => !containersOf(it).some((key) => pending.has(key)))
      .map(({ id }) => id);
  }

  #whyNotOurs(live: KubeObject): string | undefined {
    const { stamp, helmRelease } = this.#rules;
    const owner = annotationOf(live, ROLLOUT);
    if (stamp === undefined || owner === stamp) return undefined;
    if (owner !== "") return `it now belongs to the rollout ${owner}`;
    return helmReleaseOf(live) === helmRelease ? undefined : "it is no longer part of this rollout";
  }
}

function containersOf({ ref, type }: Member): string[] {
  return [`namespace ${ref.namespace}`, `type ${type}`];
}

/** The key that `containersOf` gives for whatever would go with this member. "" if nothing would. */
function contentsOf(member: Member): string {
  if (member.type === NAMESPACE) return `namespace ${member.ref.name}`;
  return member.type === CRD ? `type ${definedType(member)}` : "";
}
