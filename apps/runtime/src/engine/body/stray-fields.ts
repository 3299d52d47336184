// Words the complaints about repeated and unknown fields, in the order in which Go meets them.
const TOKEN = /("[^"\\]*(?:\\.[^"\\]*)*")(\s*:)?|[[\]{},]/g;
const MAX_COMPLAINTS = 100;

export function unknownField(path: string): string {
  return `unknown field ${JSON.stringify(path)}`;
}

/**
 * The keys that valid JSON text repeats, of which `JSON.parse` keeps the last in silence, and among
 * them the `unknown` paths, each where the text has it. Nothing inside an unknown field counts.
 */
export function strayFields(text: string, unknown: readonly string[]): string[] {
  const unknownPaths = new Set(unknown);
  // Comparing lengths first spares hashing a long path for each of its many children.
  const lengths = new Set(unknown.map(({ length }) => length));
  const isUnknown = (path: string) => lengths.has(path.length) && unknownPaths.has(path);
  const found = new Set<string>();
  const open: { keys?: Set<string>; at: string | number; prefix: string; isSkipped: boolean }[] =
    [];
  const pathOf = ({ prefix, at }: (typeof open)[number]): string =>
    typeof at === "number" ? `${prefix}[${at}]` : `${prefix}${prefix && "."}${at}`;
  for (const [token, string = "", colon] of text.matchAll(TOKEN)) {
    const top = open.at(-1);
    if (token === "{" || token === "[") {
      const prefix = top ? pathOf(top) : "";
      const isSkipped = top !== undefined && (top.isSkipped || isUnknown(prefix));
      const start = token === "{" ? { keys: new Set<string>(), at: "" } : { at: 0 };
      open.push({ prefix, isSkipped, ...start });
    } else if (token === "}" || token === "]") open.pop();
    else if (token === "," && typeof top?.at === "number") top.at++;
    else if (colon && top?.keys && !top.isSkipped) {
      const key: string = string.includes("\\") ? JSON.parse(string) : string.slice(1, -1);
      top.at = key;
      if (isUnknown(pathOf(top))) found.add(unknownField(pathOf(top)));
      else if (top.keys.has(key)) found.add(`duplicate field ${JSON.stringify(pathOf(top))}`);
      if (found.size === MAX_COMPLAINTS) break;
      top.keys.add(key);
    }
  }
  return [...found];
}
