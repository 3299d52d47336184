import { counted } from "../../conventions/text.js";
import { keyOfResult, type PlanEdge } from "../../rollout/plan/plan-data.js";
import { type Html, html } from "../page/html.js";
import { fateOf, needsAttention } from "./attention.js";
import { type Entries, type Entry, SIGNS, tintOf } from "./entries.js";
import { fieldTables } from "./fields.js";
import type { Owners } from "./owners.js";

const MAX_PREREQUISITES = 12;

const PREDICTED =
  "Predicted: this was tried in memory, not on the target, whose webhooks have had no say.";

export type CardContext = Readonly<{
  entries: Entries;
  /** By the id of the object that waits. */
  edges: ReadonlyMap<string, readonly PlanEdge[]>;
  owners: Owners;
}>;

/** One object, folded unless there is something that its manifest would not tell a reviewer. */
export function objectCard(entry: Entry, context: CardContext): Html {
  const { anchor, outcome, kind, fullName, apiVersion, message, notes, file, line } = entry;
  const isRoutine = ["created", "unchanged", "skipped"].includes(entry.intended ?? outcome);
  const isOpen = !isRoutine || notes.length > 0 || needsAttention(entry);
  const place = file && [file, line].filter(Boolean).join(":");
  const facts = [
    apiVersion,
    place,
    entry.hook && `${entry.hook} hook`,
    entry.predicted && "predicted",
  ];
  return html`<details id="${anchor}" class="object ${tintOf(entry)}" data-outcome="${outcome}" ${isOpen && "open"}>
    <summary>
      <span class="badge">${SIGNS[outcome]} ${fateOf(entry)}</span>
      <span class="kind">${kind}</span> <b>${fullName}</b>
      <span class="muted">${facts.filter(Boolean).join(" · ")}</span>
    </summary>
    ${message && html`<p class="notice">${message}</p>`}
    ${notes.map((note) => html`<p class="notice ${entry.atRisk ? "error" : "note"}">${note}</p>`)}
    ${fieldTables(entry, context.owners)}
    ${prerequisitesOf(entry, context)}
    ${entry.predicted && html`<p class="muted">${PREDICTED}</p>`}
  </details>`;
}

function prerequisitesOf(entry: Entry, { entries, edges }: CardContext): Html | undefined {
  const all = edges.get(keyOfResult(entry));
  if (!all) return undefined;
  const links = all.slice(0, MAX_PREREQUISITES).map(({ prerequisite, until }, index) => {
    const entry = entries.get(prerequisite);
    const link = entry && html`<a href="#${entry.anchor}">${entry.kind} ${entry.fullName}</a>`;
    return html`${index > 0 && ", "}${link ?? prerequisite}${until === "ready" && " (ready)"}`;
  });
  const rest = all.length - links.length;
  return html`<p class="muted">After ${links}${rest > 0 && ` and ${counted(rest, "other")}`}.</p>`;
}
