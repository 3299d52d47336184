import { createHash } from "node:crypto";
import { html, raw } from "hono/html";
import { BASE_STYLE } from "./style.js";

/** Markup. The `html` tag escapes whatever else is put into it. */
export type Html = ReturnType<typeof html>;

export type PageOptions = Readonly<{
  /** What the command ran against, in words. */
  target?: string;
}>;

type Parts = PageOptions &
  Readonly<{
    title: string;
    /** The content of `<main>`. */
    body: Html;
    /** These two are trusted, so nothing of the user's may go into them. */
    style: string;
    script: string;
  }>;

/** Characters that would hide, or reorder the text around them. */
const INVISIBLE = /(?![\n\t])[\p{Cc}\p{Bidi_Control}]/gu;

/** A whole document, which may load nothing and run only its own script. */
export function page({ title, target, body, script, ...parts }: Parts): string {
  const style = BASE_STYLE + parts.style;
  const policy = [
    "default-src 'none'",
    `style-src ${hashSource(style)}`,
    `script-src ${hashSource(script)}`,
    "base-uri 'none'",
    "form-action 'none'",
  ];
  const document = html`<!doctype html>
<html lang="en">
<head>
  <meta charset="utf-8">
  <meta http-equiv="Content-Security-Policy" content="${raw(policy.join("; "))}">
  <meta name="viewport" content="width=device-width, initial-scale=1">
  <title>${title}</title>
  <style>${raw(style)}</style>
</head>
<body>
  <header>
    <h1>${title}</h1>
    ${target && html`<p class="muted">Target: ${target}</p>`}
  </header>
  <main>${body}</main>
  <script type="module">${raw(script)}</script>
</body>
</html>`;
  return String(document).replace(INVISIBLE, spellOut);
}

function hashSource(text: string): string {
  return `'sha256-${createHash("sha256").update(text).digest("base64")}'`;
}

function spellOut(character: string): string {
  return `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
}

/** `1 object`, `1,200 objects`. */
export function counted(count: number, noun: string): string {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

/** The text, or its two ends, since generated names tend to differ at either. */
export function shortened(text: string, maxLength: number): string {
  if (text.length <= maxLength) return text;
  const head = Math.floor((maxLength - 1) / 2);
  return `${text.slice(0, head)}…${text.slice(head + 1 - maxLength)}`;
}

/** Like `Map.groupBy`, which Node 20 lacks. */
export function groupBy<T, K>(items: Iterable<T>, keyOf: (item: T) => K): Map<K, T[]> {
  const groups = new Map<K, T[]>();
  for (const item of items) {
    const key = keyOf(item);
    const group = groups.get(key);
    if (group) group.push(item);
    else groups.set(key, [item]);
  }
  return groups;
}
