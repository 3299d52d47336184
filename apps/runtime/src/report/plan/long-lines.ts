/** How many characters are kept on each side of the change within a long line. */
const CONTEXT_LENGTH = 60;

/** Both texts, with `…` in place of a long beginning or end that they have in common. */
export function aroundDifference(a: string, b: string): [string, string] {
  const shorter = Math.min(a.length, b.length);
  let head = 0;
  let tail = 0;
  while (head < shorter && a[head] === b[head]) head++;
  while (tail < shorter - head && a.at(-1 - tail) === b.at(-1 - tail)) tail++;
  const surplus = (shared: number) => (shared > 2 * CONTEXT_LENGTH ? shared - CONTEXT_LENGTH : 0);
  const start = surplus(head);
  const end = surplus(tail);
  const cut = (text: string) =>
    `${start ? "…" : ""}${text.slice(start, text.length - end)}${end ? "…" : ""}`;
  return [cut(a), cut(b)];
}
