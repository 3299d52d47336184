import { createHash } from "node:crypto";
import { unicodeEscape } from "../../conventions/text.js";
import { type Html, html, raw } from "./html.js";
import { BASE_STYLE } from "./style.js";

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
  return String(document).replace(INVISIBLE, unicodeEscape);
}

function hashSource(text: string): string {
  return `'sha256-${createHash("sha256").update(text).digest("base64")}'`;
}
