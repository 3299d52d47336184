import { compareElements, type PathElement } from "./path.js";

/**
 * A set of paths is a tree of these. Siblings ascend by element, and a node without children is
 * always a member. Nodes never change, so sets share every subtree that an operation leaves alone.
 */
export interface Node {
  readonly element: PathElement;
  /** Whether the path that ends here is in the set, rather than only leading to others. */
  readonly member: boolean;
  readonly children: Nodes;
}

export type Nodes = readonly Node[];

export const NO_NODES: Nodes = [];

export function newNode(element: PathElement, member: boolean, children: Nodes): Node {
  return { element, member, children };
}

/** The node with these contents: itself if they are the same, and none if nothing is left. */
export function withContents(node: Node, member: boolean, children: Nodes): Node | undefined {
  if (member === node.member && children === node.children) return node;
  return member || children.length > 0 ? newNode(node.element, member, children) : undefined;
}

/** Replaces or drops each node. Returns the same array if every node stays as it is. */
export function mapNodes(nodes: Nodes, change: (node: Node) => Node | undefined): Nodes {
  let result: Node[] | undefined;
  for (let index = 0; index < nodes.length; index++) {
    const node = nodes[index] as Node;
    const changed = change(node);
    if (changed !== node) result ??= nodes.slice(0, index);
    if (changed !== undefined) result?.push(changed);
  }
  return result ?? nodes;
}

export function findNode(nodes: Nodes, element: PathElement): Node | undefined {
  let low = 0;
  let high = nodes.length;
  while (low < high) {
    const middle = (low + high) >>> 1;
    const node = nodes[middle] as Node;
    const order = compareElements(node.element, element);
    if (order === 0) return node;
    if (order < 0) low = middle + 1;
    else high = middle;
  }
  return undefined;
}

/** Up to this length, sorting by insertion costs less than a call to `Array.prototype.sort`. */
const SHORT_LIST = 16;

/** Sorts siblings in place. */
export function sortNodes(nodes: Node[]): Node[] {
  if (nodes.length > SHORT_LIST) return nodes.sort((a, b) => compareElements(a.element, b.element));
  for (let next = 1; next < nodes.length; next++) {
    const node = nodes[next] as Node;
    let slot = next;
    for (; slot > 0; slot--) {
      const before = nodes[slot - 1] as Node;
      if (compareElements(before.element, node.element) <= 0) break;
      nodes[slot] = before;
    }
    nodes[slot] = node;
  }
  return nodes;
}

/** Sorts siblings whose elements may repeat, and has `join` make one node of each such group. */
export function sortAndJoin(nodes: Node[], join: (group: Nodes) => Node): Nodes {
  if (isStrictlyAscending(nodes)) return nodes;
  sortNodes(nodes);
  let length = 0;
  for (let start = 0, end = 1; start < nodes.length; start = end++) {
    const first = nodes[start] as Node;
    while (end < nodes.length && sameElement(first, nodes[end] as Node)) end++;
    nodes[length++] = end - start === 1 ? first : join(nodes.slice(start, end));
  }
  return length === nodes.length ? nodes : nodes.slice(0, length);
}

function isStrictlyAscending(nodes: Nodes): boolean {
  for (let index = 1; index < nodes.length; index++) {
    const order = compareElements(
      (nodes[index - 1] as Node).element,
      (nodes[index] as Node).element,
    );
    if (order >= 0) return false;
  }
  return true;
}

function sameElement(a: Node, b: Node): boolean {
  return compareElements(a.element, b.element) === 0;
}

/** One node that holds the paths of several with the same element. */
export function unite(group: Nodes): Node {
  const member = group.some((node) => node.member);
  const children = group.flatMap((node) => node.children);
  return newNode((group[0] as Node).element, member, sortAndJoin(children, unite));
}
