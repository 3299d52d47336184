// Users' text goes only into code, where GitHub sees no markup, link, mention or issue number.

import { truncated } from "../../../conventions/text.js";
import { printable } from "../../terminal.js";

const MAX_SPAN_LENGTH = 1000;
const FENCE = "```";

/** One line, with no run of backticks as long as a fence. */
function fenceSafe(text: string): string {
  return printable(text.replace(/[\n\u2028\u2029]/g, " ")).replace(/`{3,}/g, (run) =>
    "\\u0060".repeat(run.length),
  );
}

export function codeSpan(text: string): string {
  const content = fenceSafe(truncated(text, MAX_SPAN_LENGTH));
  return content.includes("`") ? `${FENCE} ${content} ${FENCE}` : `\`${content || " "}\``;
}

/** Markdown is not read within `<summary>`, so this is the code span for there. */
export function codeElement(text: string): string {
  const entity = (character: string) => `&#${character.codePointAt(0)};`;
  return `<code>${fenceSafe(truncated(text, MAX_SPAN_LENGTH)).replace(/[^\w ./()-]/gu, entity)}</code>`;
}

/** `summary` is markup, and the lines are users' text. */
export function foldedDiff(summary: string, lines: readonly string[]): string {
  const diff = [`${FENCE}diff`, ...lines.map(fenceSafe), FENCE].join("\n");
  return `<details><summary>${summary}</summary>\n\n${diff}\n\n</details>`;
}
