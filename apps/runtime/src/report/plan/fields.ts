// The tables of an object's fields: those in conflict, those that change, and those that change hands.
import type { JsonValue } from "@slipway/core";
import { html } from "hono/html";
import type { Change, Handover } from "../../rollout/plan/plan-data.js";
import type { Conflict } from "../../rollout/report.js";
import { counted, type Html, shortened } from "../page/page.js";
import type { Entry } from "./entries.js";
import { lineDiff } from "./line-diff.js";
import type { Owners } from "./owners.js";

/** The reader has the manifest of a new object, and a CRD's can run to a megabyte. */
const MAX_LINES = { created: 40, other: 400 };
const MAX_LINE_LENGTH = 2000;
/** A longer value is compared line by line. */
const MAX_INLINE_LENGTH = 60;

const RESOLUTIONS = {
  fail: "holds this object back",
  force: "is taken over",
  yield: "is left as it is",
};

export function fieldTables(entry: Entry, owners: Owners): Html {
  const { conflicts = [], changes, handovers, outcome } = entry;
  const maxLines = outcome === "created" ? MAX_LINES.created : MAX_LINES.other;
  const contested = new Set(conflicts.map(({ path }) => path));
  const uncontested = changes.filter(({ path }) => !contested.has(path));
  return html`${[
    table(
      ["Field in conflict", "Live → manifest", "Owner"],
      conflicts.map((conflict) => conflictRow(conflict, owners)),
    ),
    table(
      ["Field", "Change", "Owner"],
      uncontested.map((change) => changeRow(change, maxLines, owners)),
    ),
    table(
      ["Field that changes hands", "From", "To"],
      handovers.map((handover) => handoverRow(handover, owners)),
    ),
  ]}`;
}

function table(headings: readonly string[], rows: readonly Html[]): Html | undefined {
  if (rows.length === 0) return undefined;
  return html`<div class="scrolls"><table class="fields">
    <tr>${headings.map((heading) => html`<th>${heading}</th>`)}</tr>${rows}
  </table></div>`;
}

function conflictRow({ path, owner, live, applied, resolution }: Conflict, owners: Owners): Html {
  return html`<tr class="${owners.hue(owner)}">
    <td><code>${path}</code> <span class="muted">${RESOLUTIONS[resolution]}</span></td>
    <td>${valueDiff(live, applied, MAX_LINES.other)}</td>
    <td>${owners.badges([owner])}</td>
  </tr>`;
}

function changeRow(change: Change, maxLines: number, owners: Owners): Html {
  const isNew = change.change === "added" && change.owners.length === 0;
  const names = isNew ? [owners.self] : change.owners;
  // Of a shared field's owners, the one that is not us is the news.
  const notable = names.find((name) => name !== owners.self) ?? names[0];
  return html`<tr class="${notable === undefined ? "unowned" : owners.hue(notable)}">
    <td><code>${change.path}</code>${change.reordered && html` <span class="muted">reordered</span>`}</td>
    <td>${valueDiff(change.before, change.after, maxLines)}</td>
    <td>${names.length > 0 ? owners.badges(names) : "nobody"}</td>
  </tr>`;
}

function handoverRow({ path, from, to }: Handover, owners: Owners): Html {
  return html`<tr class="${owners.hue(from[0] ?? owners.self)}">
    <td><code>${path}</code></td>
    <td>${from.length > 0 ? owners.badges(from) : "nobody"}</td>
    <td>${to.length > 0 ? owners.badges(to) : "nobody"}</td>
  </tr>`;
}

function valueDiff(before: JsonValue | undefined, after: JsonValue | undefined, maxLines: number) {
  const [from, to] = [before, after].map((value) => JSON.stringify(value) ?? "") as [
    string,
    string,
  ];
  if (Math.max(from.length, to.length) <= MAX_INLINE_LENGTH) {
    if (!from) return html`<code><ins>+ ${to}</ins></code>`;
    if (!to) return html`<code><del>- ${from}</del></code>`;
    return html`<code><del>${from}</del> → <ins>${to}</ins></code>`;
  }
  const lines = lineDiff(before, after);
  const cut = lines.length - maxLines;
  return html`<pre>${lines.slice(0, maxLines).map(diffLine)}</pre>
    ${cut > 0 && html`<span class="muted">And ${counted(cut, "more line")}, in -o json.</span>`}`;
}

function diffLine(line: string): Html {
  const text = `${line[0]} ${shortened(line.slice(1), MAX_LINE_LENGTH)}\n`;
  if (line.startsWith("+")) return html`<ins>${text}</ins>`;
  if (line.startsWith("-")) return html`<del>${text}</del>`;
  return html`<span>${text}</span>`;
}
