// Kubernetes refuses a rule whose worst case, judged from the schema's bounds, costs too much.
// This follows its estimate, quirks included, since they decide what a cluster accepts.
import { itemsOf, type Schema, valuesOf } from "../../validation/schema.js";
import {
  type Call,
  constantOf,
  type Expr,
  isBinding,
  keyOf,
  type Loop,
  nameOf,
} from "../syntax.js";
import { DYN, OPTIONAL, propertyInRules, type Type } from "../types.js";
import { maxSize } from "./bounds.js";
import { type Operand, priceOf, UNBOUNDED } from "./prices.js";

/** What is known of a value. Sizes are the most items or bytes. */
type Estimate = Readonly<{
  cost: number;
  size?: number;
  /** The schema that Kubernetes takes it to have. Null if it looked for one in vain. */
  place?: Schema | null;
  /** For a list or map that the rule builds: the size of its keys, and of its items. */
  entries?: Readonly<{ key: number; item: number }>;
}>;

type Variables = ReadonlyMap<string, Estimate>;
type Step = (schema: Schema) => Schema | undefined;

const LIST_COST = 10;
const MAP_COST = 30;
const SCALAR = /^(bool|u?int|double|google\.protobuf\..*)$/;
/** Kubernetes counts the keys of a schema's map as empty. */
const KEY: Schema = { type: "string", maxLength: 0 };

const toKey: Step = (schema) => valuesOf(schema) && KEY;
const toItem: Step = (schema) => itemsOf(schema) ?? valuesOf(schema);
const sum = (parts: readonly Estimate[]) => parts.reduce((total, { cost }) => total + cost, 0);
const sizeOf = (part: Estimate | undefined) => part?.size ?? UNBOUNDED;
const largest = (parts: readonly Estimate[]) =>
  parts.reduce((most, part) => Math.max(most, sizeOf(part)), 0);

function unite(a: Estimate["entries"], b: Estimate["entries"]): Estimate["entries"] {
  return a && b && { key: Math.max(a.key, b.key), item: Math.max(a.item, b.item) };
}

/** `root` is the schema of `self`, and `types` has what the check found for each node. */
export function estimateCost(tree: Expr, root: Schema, types: ReadonlyMap<Expr, Type>): number {
  return new Estimator(root, types).visit(tree, new Map()).cost;
}

class Estimator {
  readonly #root: Schema;
  readonly #types: ReadonlyMap<Expr, Type>;

  constructor(root: Schema, types: ReadonlyMap<Expr, Type>) {
    this.#root = root;
    this.#types = types;
  }

  visit(node: Expr | undefined, variables: Variables): Estimate {
    const found = this.#byKind(node, variables);
    const type = this.#typeOf(node);
    const { name } = type.name === OPTIONAL ? (type.item ?? DYN) : type;
    // Kubernetes may know a type that we do not, so such a value gets the benefit of the doubt.
    const isSmall = SCALAR.test(name) || type === DYN;
    return found.size === undefined && isSmall ? { ...found, size: 1 } : found;
  }

  #typeOf(node: Expr | undefined): Type {
    return (node && this.#types.get(node)) ?? DYN;
  }

  #byKind(node: Expr | undefined, variables: Variables): Estimate {
    const visit = (child: Expr | undefined) => this.visit(child, variables);
    const kind = node?.exprKind;
    switch (kind?.case) {
      case "constExpr": {
        const { value } = kind.value.constantKind;
        const isText = typeof value === "string" || value instanceof Uint8Array;
        return { cost: 0, size: isText ? [...value].length : 1 };
      }
      case "identExpr": {
        const { name } = kind.value;
        const value = variables.get(name) ?? this.#at(this.#root);
        return { ...value, cost: name.startsWith("__") ? 0 : 1 };
      }
      case "selectExpr": {
        const { operand, field, testOnly } = kind.value;
        const owner = visit(operand);
        if (testOnly) return { cost: owner.cost };
        const isFree = [DYN.name, OPTIONAL].includes(this.#typeOf(operand).name);
        const cost = owner.cost + (isFree ? 0 : 1);
        return { ...this.#step(owner, (schema) => propertyInRules(schema, field)), cost };
      }
      case "listExpr": {
        const items = kind.value.elements.map(visit);
        const entries = { key: 1, item: largest(items) };
        return { cost: LIST_COST + sum(items), size: items.length, entries };
      }
      case "structExpr": {
        const keys = kind.value.entries.map(keyOf).map(visit);
        const items = kind.value.entries.map(({ value }) => visit(value));
        const entries = { key: largest(keys), item: largest(items) };
        return { cost: MAP_COST + sum(keys) + sum(items), size: items.length, entries };
      }
      case "comprehensionExpr":
        return this.#loop(kind.value, variables);
      case "callExpr":
        return this.#call(kind.value, variables);
      default:
        return { cost: 0 };
    }
  }

  #at(place: Schema | null | undefined): Estimate {
    return { cost: 0, place: place ?? null, size: place ? maxSize(place) : undefined };
  }

  /** The first step from a value that the rule has computed leads Kubernetes back to `self`. */
  #step({ place }: Estimate, step: Step): Estimate {
    return this.#at(place === undefined ? this.#root : place && step(place));
  }

  /** A key or an item of a collection, as a loop's variable. */
  #member(collection: Estimate, part: "key" | "item"): Estimate {
    const member = this.#step(collection, part === "key" ? toKey : toItem);
    return { ...member, size: member.size ?? collection.entries?.[part] };
  }

  #loop(loop: Loop, variables: Variables): Estimate {
    const start = this.visit(loop.accuInit, variables);
    const outer = new Map(variables).set(loop.accuVar, start);
    const result = this.visit(loop.result, outer);
    if (isBinding(loop)) return { ...result, place: undefined, cost: start.cost + result.cost };

    const range = this.visit(loop.iterRange, variables);
    const isList = this.#typeOf(loop.iterRange).name === "list";
    // The macros with two variables take both from one pair, which stands for its collection.
    const member = loop.iterVar.startsWith("__")
      ? range
      : this.#member(range, isList ? "item" : "key");
    const inner = new Map(outer).set(loop.iterVar, member);
    const step = this.visit(loop.loopStep, inner);
    const turn = step.cost + this.visit(loop.loopCondition, inner).cost;
    const cost = sum([range, start, result]) + sizeOf(range) * turn;
    return start.entries ? { cost, size: sizeOf(range), entries: step.entries } : { cost };
  }

  #call({ function: method, target, args }: Call, variables: Variables): Estimate {
    // The check gave no type to the first half of a function's name, as in `sets.contains`.
    const isMethod = target !== undefined && this.#types.has(target);
    const name = target && !isMethod ? `${nameOf(target)}.${method}` : method;
    const nodes = isMethod ? [target, ...args] : args;
    const parts = nodes.map((node) => this.visit(node, variables));
    const [first = { cost: 0 }, second, third] = parts;
    const cost = sum(parts);
    switch (name) {
      case "_?_:_": {
        const size = Math.max(sizeOf(second), sizeOf(third));
        const dearest = Math.max(second?.cost ?? 0, third?.cost ?? 0);
        return {
          cost: first.cost + dearest,
          size,
          entries: unite(second?.entries, third?.entries),
        };
      }
      case "_[_]": {
        const item = this.#step(first, toItem);
        return { ...item, cost: cost + 1, size: first.entries?.item ?? item.size };
      }
      case "dyn":
        return { ...first, place: undefined, cost: cost + 1 };
      // The rest of these stand for syntax, which Kubernetes prices as such.
      case "__key":
      case "__value":
        return this.#member(first, name === "__key" ? "key" : "item");
      case "__entries":
      case "__present":
      case "__some":
      case "__unwrap":
        return first;
      case "__merge":
        return {
          cost: Math.max(0, cost - sizeOf(first) * (LIST_COST + MAP_COST)),
          size: first.size,
        };
      case "__select":
        if (this.#typeOf(nodes[0]).name === OPTIONAL) return { cost, size: 0 };
    }
    const operands = parts.map((part, index) => this.#operand(part, nodes[index]));
    const price = priceOf(name, operands, isMethod);
    const entries = name === "_+_" ? unite(first.entries, second?.entries) : undefined;
    return { cost: cost + price.cost, size: price.size, entries };
  }

  #operand(part: Estimate, node: Expr | undefined): Operand {
    return {
      type: this.#typeOf(node),
      size: sizeOf(part),
      itemSize: sizeOf(part.place ? this.#step(part, toItem) : undefined),
      value: constantOf(node),
    };
  }
}
