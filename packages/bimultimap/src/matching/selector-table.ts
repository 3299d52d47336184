import { checkSelector } from "../selector/checks.js";
import {
  createRequirement,
  type Operator,
  type Requirement,
  type Selector,
} from "../selector/selector.js";
import { type Bag, bagSize, bagWith, bagWithout, EMPTY_BAG, forEachIn } from "./bag.js";
import type { Group } from "./group.js";
import { groupMatches, type LabelGroup, listsValues, needsKey } from "./label-table.js";

/** A label that an object must have for a selector to be worth testing. Undefined means any. */
type Anchor = Readonly<{ key: string | undefined; value: string | undefined }>;

export interface SelectorGroup<S, L> extends Group<S, L> {
  readonly table: SelectorTable<S, L>;
  readonly identity: string;
  readonly selector: Selector;
  /** An object has at most one of them, as they share their key. */
  readonly anchors: readonly Anchor[];
}

const UNANCHORED: Anchor = { key: undefined, value: undefined };

const NORMAL_OPERATORS: Partial<Record<Operator, Operator>> = {
  "=": "in",
  "==": "in",
  "!=": "notin",
};

/** The distinct selectors of one scope, each filed under a label that it needs. */
export class SelectorTable<S, L> {
  readonly #groups = new Map<string, SelectorGroup<S, L>>();
  readonly #anchored = new Map<Anchor["key"], Map<Anchor["value"], Bag<SelectorGroup<S, L>>>>();

  get isEmpty(): boolean {
    return this.#groups.size === 0;
  }

  /** The group for this selector. A new one has no members yet. */
  intern(source: Selector): SelectorGroup<S, L> {
    const requirements = source.requirements.map(({ key, op, values }) =>
      createRequirement(key, NORMAL_OPERATORS[op] ?? op, values ?? []),
    );
    const texts = new Set(
      requirements.map(({ key, op, values }) => JSON.stringify([key, op, values])),
    );
    const identity = source.matchesNothing ? "nothing" : [...texts].sort().join();
    const known = this.#groups.get(identity);
    if (known) return known;

    const selector = { ...source, requirements };
    checkSelector(selector); // This lets the copies of long lists be bisected.
    const anchors = this.#chooseAnchors(selector);
    const group = {
      table: this,
      identity,
      selector,
      anchors,
      members: EMPTY_BAG,
      matches: EMPTY_BAG,
    };
    this.#groups.set(identity, group);
    for (const anchor of anchors) this.#file(anchor, bagWith(this.#filedAt(anchor), group));
    return group;
  }

  remove(group: SelectorGroup<S, L>): void {
    this.#groups.delete(group.identity);
    for (const anchor of group.anchors)
      this.#file(anchor, bagWithout(this.#filedAt(anchor), group));
  }

  matching(labelGroup: LabelGroup<L, S>): SelectorGroup<S, L>[] {
    const found: SelectorGroup<S, L>[] = [];
    const test = (group: SelectorGroup<S, L>): void => {
      if (groupMatches(group.selector, labelGroup)) found.push(group);
    };
    forEachIn(this.#filedAt(UNANCHORED), test);
    for (const { key, value } of labelGroup.labels) {
      const byValue = this.#anchored.get(key);
      if (!byValue) continue;
      forEachIn(byValue.get(value) ?? EMPTY_BAG, test);
      forEachIn(byValue.get(undefined) ?? EMPTY_BAG, test);
    }
    return found;
  }

  /** The least crowded place wins, so that `env=prod,app=X` does not pile up under `env=prod`. */
  #chooseAnchors({ requirements, matchesNothing }: Selector): Anchor[] {
    if (matchesNothing) return [];
    const byValue = requirements.filter(listsValues);
    const choices = byValue.length > 0 ? byValue : requirements.filter(needsKey);
    let best: Anchor[] = [UNANCHORED];
    let smallestCrowd = Number.POSITIVE_INFINITY;
    for (const anchors of choices.map(anchorsOf)) {
      const crowd = anchors.reduce((sum, anchor) => sum + bagSize(this.#filedAt(anchor)), 0);
      if (crowd < smallestCrowd) {
        best = anchors;
        smallestCrowd = crowd;
      }
    }
    return best;
  }

  #filedAt({ key, value }: Anchor): Bag<SelectorGroup<S, L>> {
    return this.#anchored.get(key)?.get(value) ?? EMPTY_BAG;
  }

  #file({ key, value }: Anchor, groups: Bag<SelectorGroup<S, L>>): void {
    const byValue = this.#anchored.get(key) ?? new Map();
    if (bagSize(groups) > 0) byValue.set(value, groups);
    else byValue.delete(value);
    if (byValue.size > 0) this.#anchored.set(key, byValue);
    else this.#anchored.delete(key);
  }
}

function anchorsOf(requirement: Requirement): Anchor[] {
  const { key, values } = requirement;
  return listsValues(requirement)
    ? values.map((value) => ({ key, value }))
    : [{ key, value: undefined }];
}
