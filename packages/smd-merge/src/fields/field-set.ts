import { checkIterable, invalidArgument, type JsonObject, type JsonValue } from "@slipway/core";
import { checkDepth } from "../depth.js";
import * as algebra from "./algebra.js";
import { decodeFieldsV1, encodeFieldsV1, stringifyFieldsV1 } from "./fields-v1.js";
import { findNode, NO_NODES, type Node, type Nodes, newNode, sortAndJoin, unite } from "./nodes.js";
import { byName, checkPath, type Path, type PathElement } from "./path.js";

/** An immutable set of paths. Holding a path says nothing about those above or below it. */
export class FieldSet implements Iterable<Path> {
  static readonly empty: FieldSet = new FieldSet(NO_NODES);

  /** @internal */
  readonly nodes: Nodes;

  private constructor(nodes: Nodes) {
    this.nodes = nodes;
  }

  /** @internal */
  static fromNodes(nodes: Nodes): FieldSet {
    return new FieldSet(nodes);
  }

  /** The empty path, which names the whole value, is never a member. */
  static from(paths: Iterable<Path>): FieldSet {
    checkIterable("paths", paths);
    return new FieldSet(sortAndJoin([...paths].flatMap(toChain), unite));
  }

  /** Reads parsed FieldsV1, such as the `fieldsV1` of an entry of `metadata.managedFields`. */
  static fromFieldsV1(fields: JsonValue): FieldSet {
    return new FieldSet(decodeFieldsV1(fields));
  }

  /** FieldsV1 with Kubernetes' keys in Kubernetes' order. */
  toFieldsV1(): JsonObject {
    return encodeFieldsV1(this.nodes);
  }

  /** The same as `JSON.stringify(set.toFieldsV1())`, only quicker. */
  toFieldsV1Text(): string {
    return stringifyFieldsV1(this.nodes);
  }

  get isEmpty(): boolean {
    return this.nodes.length === 0;
  }

  /** The number of paths, counted on each call. */
  get size(): number {
    return algebra.countMembers(this.nodes);
  }

  has(path: Path): boolean {
    checkPath(path);
    let node: Node | undefined;
    for (const element of path) {
      node = findNode(node?.children ?? this.nodes, normalized(element));
      if (node === undefined) return false;
    }
    return node?.member ?? false;
  }

  isSubsetOf(other: FieldSet): boolean {
    return algebra.isSubset(this.nodes, nodesOf(other));
  }

  equals(other: FieldSet): boolean {
    return this.isSubsetOf(other) && other.isSubsetOf(this);
  }

  union(other: FieldSet): FieldSet {
    return withNodes(this, algebra.union(this.nodes, nodesOf(other)));
  }

  intersection(other: FieldSet): FieldSet {
    return withNodes(this, algebra.intersection(this.nodes, nodesOf(other)));
  }

  difference(other: FieldSet): FieldSet {
    return withNodes(this, algebra.difference(this.nodes, nodesOf(other), false));
  }

  /** Without the paths of `other` and everything below them. */
  recursiveDifference(other: FieldSet): FieldSet {
    return withNodes(this, algebra.difference(this.nodes, nodesOf(other), true));
  }

  /** Only the paths that lead to one of `prefixes`, equal it or lie below it. */
  within(prefixes: FieldSet): FieldSet {
    return withNodes(this, algebra.within(this.nodes, nodesOf(prefixes)));
  }

  /** Only the paths that have no other below them. */
  leaves(): FieldSet {
    return withNodes(this, algebra.leaves(this.nodes));
  }

  [Symbol.iterator](): Iterator<Path> {
    return algebra.listPaths(this.nodes).values();
  }
}

export function checkFieldSet(set: FieldSet): void {
  if (!Array.isArray(set?.nodes)) throw invalidArgument("A set of fields", "a FieldSet", set);
}

function nodesOf(set: FieldSet): Nodes {
  checkFieldSet(set);
  return set.nodes;
}

function withNodes(set: FieldSet, nodes: Nodes): FieldSet {
  return nodes === set.nodes ? set : FieldSet.fromNodes(nodes);
}

function toChain(path: Path): Nodes {
  checkPath(path);
  checkDepth(path.length);
  return path.reduceRight<Nodes>(
    (below, element) => [newNode(normalized(element), below.length === 0, below)],
    NO_NODES,
  );
}

/** Callers may give key fields in any order. */
function normalized(element: PathElement): PathElement {
  const isKey = typeof element === "object" && "key" in element;
  return isKey ? { key: element.key.toSorted(byName) } : element;
}
