/** `1 object`, `1,200 objects`. */
export function counted(count: number, noun: string): string {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

/** `a, b and 3 more`. */
export function someOf(names: readonly string[], max: number): string {
  const rest = names.length > max ? ` and ${names.length - max} more` : "";
  return names.slice(0, max).join(", ") + rest;
}

/** The first `length` characters, followed by `…` if there were more. */
export function truncated(text: string, length: number): string {
  return text.length > length ? `${text.slice(0, length)}…` : text;
}

/** The text, or its two ends, since generated names tend to differ at either. */
export function withoutMiddle(text: string, maxLength: number): string {
  if (text.length <= maxLength) return text;
  const head = Math.floor((maxLength - 1) / 2);
  return `${text.slice(0, head)}…${text.slice(head + 1 - maxLength)}`;
}

/** Spells out a character that would hide, or act on a terminal: `\u001b`. */
export function unicodeEscape(character: string): string {
  return `\\u${character.codePointAt(0)?.toString(16).padStart(4, "0")}`;
}
