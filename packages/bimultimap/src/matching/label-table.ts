import { holds, type Labels, type Requirement, type Selector } from "../selector/selector.js";
import { type Bag, bagSize, bagWith, bagWithout, EMPTY_BAG, forEachIn } from "./bag.js";
import type { Group } from "./group.js";

/** One key and value, stored once however many objects carry it. */
interface Label<L, S> {
  readonly id: number;
  readonly key: string;
  readonly value: string;
  groups: Bag<LabelGroup<L, S>>;
}

export interface LabelGroup<L, S> extends Group<L, S> {
  /** The sorted ids of the labels. No text in a label can make two sets look alike. */
  readonly identity: string;
  readonly labels: readonly Label<L, S>[];
}

export function groupMatches<L, S>(selector: Selector, { labels }: LabelGroup<L, S>): boolean {
  for (const requirement of selector.requirements) {
    const label = labels.find(({ key }) => key === requirement.key);
    if (!holds(requirement, label?.value)) return false;
  }
  return true;
}

/** Whether the requirement holds only for the values that it lists. */
export function listsValues({ op }: Requirement): boolean {
  return op === "=" || op === "==" || op === "in";
}

/** Whether the requirement fails when its key is absent. */
export function needsKey(requirement: Requirement): boolean {
  return !holds(requirement, undefined);
}

/** The distinct label sets of one namespace, indexed by key and value. */
export class LabelTable<L, S> {
  readonly #groups = new Map<string, LabelGroup<L, S>>();
  readonly #labels = new Map<string, Map<string, Label<L, S>>>();
  #nextLabelId = 0;

  get isEmpty(): boolean {
    return this.#groups.size === 0;
  }

  /** The group for these labels. A new one has no members yet. */
  intern(source: Labels): LabelGroup<L, S> {
    const labels = Object.keys(source)
      .filter((key) => source[key] !== undefined)
      .map((key) => this.#internLabel(key, source[key] ?? ""));
    labels.sort((a, b) => a.id - b.id);
    const identity = labels.map(({ id }) => id).join();
    const known = this.#groups.get(identity);
    if (known) return known;

    const group = { identity, labels, members: EMPTY_BAG, matches: EMPTY_BAG };
    this.#groups.set(identity, group);
    for (const label of labels) label.groups = bagWith(label.groups, group);
    return group;
  }

  remove(group: LabelGroup<L, S>): void {
    this.#groups.delete(group.identity);
    for (const label of group.labels) {
      label.groups = bagWithout(label.groups, group);
      if (bagSize(label.groups) > 0) continue;
      const values = this.#labels.get(label.key);
      values?.delete(label.value);
      if (values?.size === 0) this.#labels.delete(label.key);
    }
  }

  matching(selector: Selector): LabelGroup<L, S>[] {
    const found: LabelGroup<L, S>[] = [];
    if (selector.matchesNothing) return found;
    const test = (group: LabelGroup<L, S>): void => {
      if (groupMatches(selector, group)) found.push(group);
    };
    for (const candidates of this.#candidates(selector)) forEachIn(candidates, test);
    return found;
  }

  /** Disjoint collections that hold every match: those of the narrowest positive requirement. */
  #candidates({ requirements }: Selector): Bag<LabelGroup<L, S>>[] {
    let narrowest: Bag<LabelGroup<L, S>>[] | undefined;
    let fewest = Number.POSITIVE_INFINITY;
    // Listed values come first: they are cheap to count, and bound the counting of the others.
    const byValue = requirements.filter(listsValues);
    const byKey = requirements.filter((each) => needsKey(each) && !listsValues(each));
    for (const requirement of [...byValue, ...byKey]) {
      const labels = this.#labels.get(requirement.key);
      if (!labels) return [];
      if (!listsValues(requirement) && labels.size >= fewest) continue;
      const bags = listsValues(requirement)
        ? [...new Set(requirement.values)].map((value) => labels.get(value)?.groups ?? EMPTY_BAG)
        : Array.from(labels.values(), ({ groups }) => groups);
      const count = bags.reduce<number>((sum, bag) => sum + bagSize(bag), 0);
      if (count < fewest) {
        narrowest = bags;
        fewest = count;
      }
    }
    return narrowest ?? [[...this.#groups.values()]];
  }

  #internLabel(key: string, value: string): Label<L, S> {
    let values = this.#labels.get(key);
    if (!values) {
      values = new Map();
      this.#labels.set(key, values);
    }
    let label = values.get(value);
    if (!label) {
      label = { id: this.#nextLabelId++, key, value, groups: EMPTY_BAG };
      values.set(value, label);
    }
    return label;
  }
}
