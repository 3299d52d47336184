import { lineCounter } from "./yaml/events.js";

/** A part of a file that is parsed on its own. `line` is the file's line at which it starts. */
export type Chunk = Readonly<{ text: string; line: number }>;

const SEPARATOR = /^---(?=[ \t\n]|$)/gm;
const JSON_TOKEN = /"[^"\\\n]*(?:\\.[^"\\\n]*)*"|[{}]/g;

/** Cuts at `---` lines as kubectl does, and between JSON objects that simply follow one another. */
export function splitDocuments(text: string): Chunk[] {
  const starts = [0, ...[...text.matchAll(SEPARATOR)].map(({ index }) => index)];
  const cuts = starts.flatMap((start, position) => {
    const part = text.slice(start, starts[position + 1]);
    return [start, ...jsonBoundaries(part).map((offset) => start + offset)];
  });
  const lineAt = lineCounter(text);
  return cuts.map((cut, index) => ({ text: text.slice(cut, cuts[index + 1]), line: lineAt(cut) }));
}

function jsonBoundaries(text: string): number[] {
  if (!/^(---)?\s*\{\s*"/.test(text)) return [];
  const boundaries: number[] = [];
  let depth = 0;
  let closedAt = -1;
  for (const { 0: token, index } of text.matchAll(JSON_TOKEN)) {
    if (token === "}" && --depth === 0) closedAt = index + 1;
    if (token !== "{" || depth++ > 0 || closedAt === -1) continue;
    if (text.slice(closedAt, index).trim() === "") boundaries.push(index);
  }
  return boundaries;
}
