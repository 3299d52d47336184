import { lineCounter } from "./yaml/events.js";

export const KUSTOMIZE_ADVICE = "Render it first: kubectl kustomize FOLDER | slipway apply -f -";
export const HELM_ADVICE = "Render it first: helm template NAME FOLDER | slipway apply -f -";

/** What gets into files by pasting, and makes a parser fail some lines later. */
const CAUSES: readonly (readonly [pattern: RegExp, description: string])[] = [
  [/\{\{-? *(\.[A-Z]|include|if|range|with|define)/, `looks like a Helm template. ${HELM_ADVICE}`],
  [/^```/m, "is a Markdown fence. Remove it"],
  [/(?:^ *|:|-)\u00A0/m, "has a no-break space. Type a plain space instead"],
  [/^[ \t]*\/[/*]/m, "is a comment in a style that JSON and YAML lack. Start it with #"],
];

/** A sentence to add to a syntax error in this text, or "". */
export function likelyCause(text: string, lineInFile: (line: number) => number): string {
  for (const [pattern, description] of CAUSES) {
    const offset = text.search(pattern);
    if (offset !== -1) return `. Line ${lineInFile(lineCounter(text)(offset))} ${description}`;
  }
  return "";
}
