import type { JsonValue } from "@slipway/core";
import { groupBy } from "../../conventions/group-by.js";
import { differingKeys } from "../differences.js";
import type { Shape } from "./outcome.js";

const SHOWN = 5;
const MAX_VALUE_LENGTH = 80;
/** Shorter values may well be equal by chance. */
const MIN_DISTINCT_LENGTH = 8;

type Leaves = Shape["leaves"];
/** By title. Objects with generated names share one. */
type Groups = Map<string, Leaves[]>;

/**
 * Learns from two undisturbed runs which values are left to chance. Gives a function that says how
 * a third run differs from them in the rest.
 */
export function comparerFor(first: readonly Shape[], second: readonly Shape[]) {
  const namesIn = (shapes: readonly Shape[]) =>
    new Set(shapes.map(({ kind, name }) => kind + name));
  const firstNames = namesIn(first);
  const secondNames = namesIn(second);
  const stableNames = new Set([...firstNames].filter((name) => secondNames.has(name)));
  const randomlyNamed = new Set(
    first.filter(({ kind, name }) => !stableNames.has(kind + name)).map(({ kind }) => kind),
  );

  function groupsOf(shapes: readonly Shape[]): Groups {
    const titleOf = ({ kind, name }: Shape) =>
      kind + (randomlyNamed.has(kind) && !stableNames.has(kind + name) ? "*" : name);
    const groups = [...groupBy(shapes, titleOf)];
    return new Map(groups.map(([title, group]) => [title, group.map(({ leaves }) => leaves)]));
  }

  const expected = groupsOf(first);
  const byChance = pathsLeftToChance(expected, groupsOf(second));

  return (shapes: readonly Shape[]): string[] => {
    const found = groupsOf(shapes);
    const differences = [...new Set([...expected.keys(), ...found.keys()])].flatMap((title) =>
      differencesIn(title, expected.get(title) ?? [], found.get(title) ?? [], byChance.get(title)),
    );
    return [...differences, ...brokenCopies(expected, found, byChance)].slice(0, SHOWN);
  };
}

/** For each path, the values that a group has there. */
function valuesByPath(group: readonly Leaves[]): Map<string, string> {
  const values = new Map<string, string[]>();
  for (const [path, value] of group.flatMap((leaves) => [...leaves])) {
    const all = values.get(path) ?? [];
    values.set(path, all);
    all.push(JSON.stringify(value));
  }
  return new Map(Array.from(values, ([path, all]) => [path, all.sort().join(", ")]));
}

function pathsLeftToChance(first: Groups, second: Groups): Map<string, Set<string>> {
  const entries = Array.from(first, ([title, group]) => {
    const paths = differingKeys(valuesByPath(group), valuesByPath(second.get(title) ?? []));
    return [title, new Set(paths)] as const;
  });
  return new Map(entries);
}

function differencesIn(
  title: string,
  expected: Leaves[],
  found: Leaves[],
  byChance?: Set<string>,
): string[] {
  if (expected.length !== found.length) {
    if (expected.length + found.length === 1) {
      return [`${title} is ${found[0] ? "extra" : "missing"}`];
    }
    return [`${title} exists ${found.length} times, and not ${expected.length}`];
  }
  const wanted = valuesByPath(expected);
  const got = valuesByPath(found);
  const isSecret = title.startsWith("Secret ");
  function show(value: string | undefined): string {
    if (value === undefined) return "absent";
    return isSecret ? "present" : value.slice(0, MAX_VALUE_LENGTH);
  }
  return differingKeys(wanted, got).flatMap((path) => {
    if (byChance?.has(path) && (got.has(path) || !wanted.has(path))) return [];
    if (isSecret && got.has(path) && wanted.has(path)) return `${title} has another ${path}`;
    return `${title} ${path} is ${show(got.get(path))}, and not ${show(wanted.get(path))}`;
  });
}

/** A random value, such as a password, may be any. But where it was in two places, it must be again. */
function brokenCopies(
  expected: Groups,
  found: Groups,
  byChance: Map<string, Set<string>>,
): string[] {
  const originals = new Map<JsonValue, Readonly<{ place: string; value: JsonValue | undefined }>>();
  const broken: string[] = [];
  for (const [title, paths] of byChance) {
    const [wanted, another] = expected.get(title) ?? [];
    for (const path of another ? [] : paths) {
      const value = wanted?.get(path);
      if (typeof value !== "string" || value.length < MIN_DISTINCT_LENGTH) continue;
      const copy = { place: `${title} ${path}`, value: found.get(title)?.[0]?.get(path) };
      const original = originals.get(value) ?? copy;
      originals.set(value, original);
      if (original.value !== copy.value) {
        broken.push(`${copy.place} no longer equals ${original.place}`);
      }
    }
  }
  return broken;
}
