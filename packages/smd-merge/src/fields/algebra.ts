import { findNode, mapNodes, NO_NODES, type Node, type Nodes, withContents } from "./nodes.js";
import { compareElements, type Path } from "./path.js";

export function union(a: Nodes, b: Nodes): Nodes {
  if (a === b || b.length === 0) return a;
  if (a.length === 0) return b;
  const result: Node[] = [];
  let next = 0;
  for (const left of a) {
    let united = left;
    for (; next < b.length; next++) {
      const right = b[next] as Node;
      const order = compareElements(right.element, left.element);
      if (order > 0) break;
      if (order < 0) result.push(right);
      else united = uniteTwo(left, right);
    }
    result.push(united);
  }
  return next < b.length ? result.concat(b.slice(next)) : result;
}

function uniteTwo(a: Node, b: Node): Node {
  return withContents(a, a.member || b.member, union(a.children, b.children)) ?? a;
}

export function intersection(a: Nodes, b: Nodes): Nodes {
  if (a.length > b.length) return intersection(b, a);
  return mapNodes(a, (node) => {
    const other = findNode(b, node.element);
    if (other === undefined) return undefined;
    const children = intersection(node.children, other.children);
    return withContents(node, node.member && other.member, children);
  });
}

/** With `recursive`, a member of `b` also takes away everything below it. */
export function difference(a: Nodes, b: Nodes, recursive: boolean): Nodes {
  if (a.length === 0 || b.length === 0) return a;
  return mapNodes(a, (node) => {
    const other = findNode(b, node.element);
    if (other === undefined) return node;
    if (recursive && other.member) return undefined;
    const children = difference(node.children, other.children, recursive);
    return withContents(node, node.member && !other.member, children);
  });
}

/** The paths that lead to a member of `prefixes` or go on from one. */
export function within(nodes: Nodes, prefixes: Nodes): Nodes {
  return mapNodes(nodes, (node) => {
    const prefix = findNode(prefixes, node.element);
    if (prefix === undefined) return undefined;
    if (prefix.member) return node;
    return withContents(node, node.member, within(node.children, prefix.children));
  });
}

export function isSubset(a: Nodes, b: Nodes): boolean {
  if (a === b) return true;
  let next = 0;
  for (const node of a) {
    let other = b[next++];
    while (other !== undefined && compareElements(other.element, node.element) !== 0) {
      other = b[next++];
    }
    if (other === undefined || (node.member && !other.member)) return false;
    if (node.children.length > 0 && !isSubset(node.children, other.children)) return false;
  }
  return true;
}

/** The members that have no member below them. */
export function leaves(nodes: Nodes): Nodes {
  return mapNodes(nodes, (node) =>
    node.children.length === 0 ? node : withContents(node, false, leaves(node.children)),
  );
}

/** The members that have no member above them. */
export function roots(nodes: Nodes): Nodes {
  return mapNodes(nodes, (node) =>
    withContents(node, node.member, node.member ? NO_NODES : roots(node.children)),
  );
}

export function countMembers(nodes: Nodes): number {
  let count = 0;
  for (const node of nodes) count += Number(node.member) + countMembers(node.children);
  return count;
}

/** In the order of Kubernetes' messages: the members of each level before anything below them. */
export function listPaths(nodes: Nodes, prefix: Path = [], paths: Path[] = []): Path[] {
  for (const { element, member } of nodes) {
    if (member) paths.push([...prefix, element]);
  }
  for (const { element, children } of nodes) {
    if (children.length > 0) listPaths(children, [...prefix, element], paths);
  }
  return paths;
}
