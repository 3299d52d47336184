import { EVENT_ID, type Event, getScalarValue } from "js-yaml";
import { lineCounter, parse } from "./events.js";
import { offsetOf } from "./read-yaml.js";

/** Finds the lines of fields in a text that `readYaml` has accepted. */
export function locator(
  text: string,
): (document: number, path: readonly (string | number)[]) => number {
  const { source, events } = parse(text);
  const lineAt = lineCounter(source);
  const roots = events.flatMap(({ type }, index) =>
    type === EVENT_ID.DOCUMENT ? [index + 1] : [],
  );
  const childrenOf = new Map<number, number[]>();

  /** The event that names a step, and the one that starts its value. */
  function find(node: number, step: string | number): [label: number, value: number] | undefined {
    const nodes = childrenOf.get(node) ?? children(events, node);
    childrenOf.set(node, nodes);
    if (events[node]?.type === EVENT_ID.SEQUENCE) {
      const item = nodes[Number(step)];
      return item === undefined ? undefined : [item, item];
    }
    const position = nodes.findLastIndex((child, index) => {
      const key = events[child];
      return (
        index % 2 === 0 && key?.type === EVENT_ID.SCALAR && getScalarValue(source, key) === step
      );
    });
    return position === -1 ? undefined : (nodes.slice(position, position + 2) as [number, number]);
  }

  return (document, path) => {
    let node = roots[document] ?? 0;
    let offset = offsetOf(events[node]);
    for (const step of path) {
      const found = find(node, step);
      if (!found) break;
      offset = Math.max(offset, offsetOf(events[found[0]]));
      node = found[1];
    }
    return lineAt(offset);
  };
}

function opens(event: Event | undefined): boolean {
  return event?.type === EVENT_ID.MAPPING || event?.type === EVENT_ID.SEQUENCE;
}

/** The first event of each item of a list, or of each key and value of a map. */
function children(events: readonly Event[], node: number): number[] {
  const found: number[] = [];
  let depth = opens(events[node]) ? 1 : 0;
  for (let index = node + 1; depth > 0 && index < events.length; index++) {
    const event = events[index];
    if (event?.type === EVENT_ID.POP) depth--;
    else if (depth === 1) found.push(index);
    if (opens(event)) depth++;
  }
  return found;
}
