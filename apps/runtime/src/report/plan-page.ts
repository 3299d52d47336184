import { groupBy } from "../conventions/group-by.js";
import { counted } from "../conventions/text.js";
import { headingsOf, type Plan } from "../rollout/plan/plan-data.js";
import { type Html, html } from "./page/html.js";
import { type PageOptions, page } from "./page/page.js";
import { hueStyle } from "./page/style.js";
import { attentionAmong, needsAttention } from "./plan/attention.js";
import { type Entry, entriesOf, mostPressingFirst, OUTCOMES, SIGNS } from "./plan/entries.js";
import { type CardContext, objectCard } from "./plan/object-card.js";
import { orderSection } from "./plan/order.js";
import { Owners } from "./plan/owners.js";
import { PLAN_SCRIPT } from "./plan/script.js";
import { PLAN_STYLE } from "./plan/style.js";

/** More would push the order off the first screen. */
const MAX_UNFOLDED_WARNINGS = 3;

const CONFLICT_ADVICE = html`<p class="muted">Remove the fields in conflict from the manifests, take
  them with <code>--on-conflict force</code>, or leave them to their owners with
  <code>--on-conflict yield</code>. Whatever is blocked then goes ahead, deletions too.</p>`;

/** A plan as one HTML document that needs no other file. */
export function planPage(plan: Plan, options: PageOptions = {}): string {
  const entries = entriesOf(plan);
  const edges = groupBy(plan.order.edges, ({ dependent }) => dependent);
  const context = { entries, edges, owners: new Owners(plan) };
  const all = [...entries.values()];
  const others = all.filter((entry) => !needsAttention(entry));
  const body = html`
    ${toolbar(all)}
    ${plan.error && html`<p class="notice error"><b>The plan is incomplete.</b> ${plan.error}</p>`}
    ${attentionSection(attentionAmong(all), context)}
    ${warningsSection(plan.warnings)}
    ${orderSection(plan, entries)}
    <div id="objects">${objectsSection(plan, others, context)}</div>`;
  const style = PLAN_STYLE + hueStyle(context.owners.count);
  return page({ ...options, title: "Slipway plan", body, style, script: PLAN_SCRIPT });
}

/** The summary, which doubles as the filter. The script reveals the controls. */
function toolbar(entries: readonly Entry[]): Html {
  const byOutcome = groupBy(entries, ({ outcome }) => outcome);
  const tallies = OUTCOMES.map((outcome) => {
    const count = byOutcome.get(outcome)?.length;
    if (!count) return undefined;
    return html`<label class="badge tally ${outcome}">
      <input type="checkbox" value="${outcome}" autocomplete="off" checked hidden>
      ${SIGNS[outcome]} ${count.toLocaleString("en")} ${outcome}
    </label>`;
  });
  return html`<div class="toolbar" role="group" aria-label="Summary and filter">
    ${tallies}
    <output id="shown" class="muted">${counted(entries.length, "object")}</output>
    <input id="search" type="search" aria-label="Filter" autocomplete="off" hidden
      placeholder="Filter: kind/name, field, owner ( / )">
  </div>`;
}

function attentionSection(entries: readonly Entry[], context: CardContext): Html | undefined {
  if (entries.length === 0) return undefined;
  return html`<section id="attention" class="list">
    <h2>Needs attention</h2>
    ${entries.map((entry) => objectCard(entry, context))}
    ${entries.some(({ outcome }) => outcome === "conflict") && CONFLICT_ADVICE}
  </section>`;
}

function warningsSection(warnings: readonly string[]): Html | undefined {
  if (warnings.length === 0) return undefined;
  return html`<details id="warnings" ${warnings.length <= MAX_UNFOLDED_WARNINGS && "open"}>
    <summary><h2>${counted(warnings.length, "warning")}</h2></summary>
    ${warnings.map((warning) => html`<p class="notice warning">${warning}</p>`)}
  </details>`;
}

function objectsSection(plan: Plan, entries: readonly Entry[], context: CardContext) {
  if (entries.length === 0) return undefined;
  const lists = groupBy(entries, headingsOf(plan));
  const sections = [...lists].map(([heading, members]) => {
    // Hooks run in the order shown.
    const shown = members.every(({ hook }) => hook) ? members : mostPressingFirst(members);
    const cards = shown.map((entry) => objectCard(entry, context));
    return html`<section class="list"><h3>${heading}</h3>${cards}</section>`;
  });
  return html`<section class="list"><h2>Objects</h2>${sections}</section>`;
}
