// The tables of an object's fields: those in conflict, those that change, and those that change hands.
import type { JsonValue } from "@slipway/core";
import { counted } from "../../conventions/text.js";
import type { Change, Handover } from "../../rollout/plan/plan-data.js";
import type { Conflict } from "../../rollout/report.js";
import { type Html, html } from "../page/html.js";
import type { Entry } from "./entries.js";
import { lineDiff, withVisibleBlanks } from "./line-diff.js";
import type { Owners } from "./owners.js";

/** The rest of a longer diff is folded. */
const MAX_UNFOLDED_LINES = 40;
/** A longer value is compared line by line. */
const MAX_INLINE_LENGTH = 60;

const RESOLUTIONS = {
  fail: "holds this object back",
  force: "is taken over",
  yield: "is left as it is",
};

export function fieldTables(entry: Entry, owners: Owners): Html {
  const { conflicts = [], changes, handovers } = entry;
  const contested = new Set(conflicts.map(({ path }) => path));
  const uncontested = changes.filter(({ path }) => !contested.has(path));
  return html`${[
    table(
      ["Field in conflict", "Live → manifest", "Owner"],
      conflicts.map((conflict) => conflictRow(conflict, owners)),
    ),
    table(
      ["Field", "Change", "Owner"],
      uncontested.map((change) => changeRow(change, owners)),
    ),
    table(
      ["Field that changes hands", "From", "To"],
      handovers.map((handover) => handoverRow(handover, owners)),
    ),
  ]}`;
}

function table(headings: readonly string[], rows: readonly Html[]): Html | undefined {
  if (rows.length === 0) return undefined;
  return html`<table class="fields">
    <tr>${headings.map((heading) => html`<th>${heading}</th>`)}</tr>${rows}
  </table>`;
}

function conflictRow({ path, owner, live, applied, resolution }: Conflict, owners: Owners): Html {
  return html`<tr class="${owners.hue(owner)}">
    <td><code>${path}</code> <span class="muted">${RESOLUTIONS[resolution]}</span></td>
    <td>${valueDiff(live, applied)}</td>
    <td data-label="Owner">${owners.badges([owner])}</td>
  </tr>`;
}

function changeRow(change: Change, owners: Owners): Html {
  const isNew = change.change === "added" && change.owners.length === 0;
  const names = isNew ? [owners.self] : change.owners;
  // Of a shared field's owners, the one that is not us is the news.
  const notable = names.find((name) => name !== owners.self) ?? names[0];
  return html`<tr class="${notable === undefined ? "unowned" : owners.hue(notable)}">
    <td><code>${change.path}</code>${change.reordered && html` <span class="muted">reordered</span>`}</td>
    <td>${valueDiff(change.before, change.after)}</td>
    <td data-label="Owner">${names.length > 0 ? owners.badges(names) : "nobody"}</td>
  </tr>`;
}

function handoverRow({ path, from, to }: Handover, owners: Owners): Html {
  return html`<tr class="${owners.hue(from[0] ?? owners.self)}">
    <td><code>${path}</code></td>
    <td data-label="From">${from.length > 0 ? owners.badges(from) : "nobody"}</td>
    <td data-label="To">${to.length > 0 ? owners.badges(to) : "nobody"}</td>
  </tr>`;
}

function valueDiff(before: JsonValue | undefined, after: JsonValue | undefined) {
  const [from, to] = [before, after].map((value) =>
    withVisibleBlanks(JSON.stringify(value) ?? ""),
  ) as [string, string];
  if (Math.max(from.length, to.length) <= MAX_INLINE_LENGTH) {
    if (!from) return html`<code><ins>+ ${to}</ins></code>`;
    if (!to) return html`<code><del>- ${from}</del></code>`;
    return html`<code><del>${from}</del> → <ins>${to}</ins></code>`;
  }
  const lines = lineDiff(before, after);
  const rest = lines.slice(MAX_UNFOLDED_LINES);
  const fold = html`<details class="fold">
    <summary class="muted">${counted(rest.length, "more line")}</summary><pre>${rest.map(diffLine)}</pre>
  </details>`;
  return html`<pre>${lines.slice(0, MAX_UNFOLDED_LINES).map(diffLine)}</pre>${rest.length > 0 && fold}`;
}

function diffLine(line: string): Html {
  const text = `${line[0]} ${line.slice(1)}\n`;
  if (line.startsWith("+")) return html`<ins>${text}</ins>`;
  if (line.startsWith("-")) return html`<del>${text}</del>`;
  return html`<span>${text}</span>`;
}
