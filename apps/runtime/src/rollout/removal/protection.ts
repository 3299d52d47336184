import type { KubeObject } from "../../cluster/object.js";
import { annotationOf, keepKey, ROLLOUT } from "../objects/annotations.js";
import { CLAIM, CRD, definedType, type Member, NAMESPACE } from "../objects/member.js";

/** Deleting one of these deletes more than the object. */
const HOLDS_DATA = new Set([NAMESPACE, CRD, CLAIM, "PersistentVolume"]);

export type Rules = Readonly<{
  /** If given, only objects that carry it may go. */
  stamp?: string;
  deleteData?: boolean;
}>;

export function hasLeft(live: KubeObject, { stamp }: Rules): boolean {
  return stamp !== undefined && annotationOf(live, ROLLOUT) !== stamp;
}

/** Why an object must stay, judged by itself alone. */
export function reasonToKeep(member: Member, live: KubeObject, rules: Rules): string | undefined {
  if (hasLeft(live, rules)) {
    const owner = annotationOf(live, ROLLOUT);
    return owner
      ? `it now belongs to the rollout ${owner}`
      : "it is no longer part of this rollout";
  }
  const key = keepKey(live) ?? (member.manifest && keepKey(member.manifest.object));
  if (key) return `its annotation ${key} keeps it`;
  if (HOLDS_DATA.has(member.type) && !rules.deleteData) {
    return "data would go with it. Add --delete-data to delete it";
  }
  return undefined;
}

/** What has to stay, by the Namespace or CRD that would take it along. */
export class Survivors {
  readonly #byNamespace = new Map<string, string>();
  readonly #byType = new Map<string, string>();

  add({ ref, type, title }: Member): void {
    this.#byNamespace.set(ref.namespace, title);
    this.#byType.set(type, title);
  }

  addRecord(namespace: string): void {
    this.#byNamespace.set(namespace, "the rollout's record");
  }

  reasonToKeep(member: Member): string | undefined {
    let survivor: string | undefined;
    if (member.type === NAMESPACE) survivor = this.#byNamespace.get(member.ref.name);
    if (member.type === CRD) survivor = this.#byType.get(definedType(member));
    return survivor && `${survivor} would go with it`;
  }
}
