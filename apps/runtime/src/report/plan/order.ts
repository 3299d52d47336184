import { groupBy } from "../../conventions/group-by.js";
import { counted } from "../../conventions/text.js";
import type { Plan, PlanEdge } from "../../rollout/plan/plan-data.js";
import { type Html, html } from "../page/html.js";
import { type Island, islandsOf } from "./boxes.js";
import type { Entries, Entry } from "./entries.js";
import { ARROWHEAD, islandPicture } from "./island-picture.js";

/** Past these, a picture is slow to lay out and tells a reader nothing. */
const MAX_DETAILED_OBJECTS = 400;
const MAX_GROUPS = 40;
const MAX_ISLANDS = 200;
const MAX_ARROWS = 120;
/** In a larger group, the arrows from a Namespace would bury the others. */
const MAX_OBJECTS_WITH_NAMESPACE_ARROWS = 12;

/** The groups one after another, each with the order within it. */
export function orderSection({ order }: Plan, entries: Entries): Html | undefined {
  if (order.groups.length === 0) return undefined;
  const byKind = entries.size > MAX_DETAILED_OBJECTS;
  const edges = groupBy(order.edges, ({ dependent }) => entries.get(dependent)?.group);
  const groups = order.groups.slice(0, MAX_GROUPS).map(({ group, ids }) => {
    const members = ids.flatMap((id) => entries.get(id) ?? []);
    return groupPicture(group, members, edges.get(group) ?? [], byKind);
  });
  const undrawn = order.groups.length - groups.length;
  return html`<section id="order">
    <h2>Order</h2>
    <a class="skip" href="#objects">Skip to the objects</a>
    <p class="muted">Each group waits until the one before it is ready. An arrow leads from what
      must first be applied (thin) or ready (thick).
      ${byKind && "This plan is large, so each box stands for a whole kind."}</p>
    ${ARROWHEAD}
    <ol class="groups">${groups}</ol>
    ${undrawn > 0 && html`<p class="muted">And ${counted(undrawn, "more group")}, listed below.</p>`}
  </section>`;
}

function groupPicture(
  group: number,
  members: readonly Entry[],
  edges: readonly PlanEdge[],
  byKind: boolean,
): Html {
  const ids = new Set(members.map(({ id }) => id));
  const inner = edges.filter((edge) => ids.has(edge.prerequisite) && ids.has(edge.dependent));
  const isSmall = members.length <= MAX_OBJECTS_WITH_NAMESPACE_ARROWS;
  const drawn = isSmall ? withoutImplied(inner) : inner.filter((edge) => !isFromNamespace(edge));
  const detailed = islandsOf(members, drawn, byKind);
  const islands = detailed.flatMap((island) => untangled(island, drawn));
  const namespaces = new Set(members.map(({ namespace }) => namespace).filter(Boolean));
  const pictures = islands
    .slice(0, MAX_ISLANDS)
    .map((island) => islandPicture(island, namespaces.size > 1));

  const remarks = [counted(members.length, "object")];
  if (!isSmall && inner.some(isFromNamespace)) remarks.push("a Namespace goes before its contents");
  if (detailed.some(isTangled)) remarks.push("simplified, since there are too many arrows to draw");
  if (islands.length > MAX_ISLANDS) remarks.push("the rest is listed below");
  return html`<li><div class="group">
    <h3>Group ${group} <span class="muted">${remarks.join(" · ")}</span></h3>
    <div class="islands">${pictures}</div>
  </div></li>`;
}

function isFromNamespace({ reason }: PlanEdge): boolean {
  return reason === "namespace";
}

/** A Namespace needs no arrow to an object that waits for something else inside it. */
function withoutImplied(edges: readonly PlanEdge[]): PlanEdge[] {
  const homes = new Map(edges.filter(isFromNamespace).map((it) => [it.dependent, it.prerequisite]));
  const followers = new Set(
    edges
      .filter(({ dependent, prerequisite }) => homes.get(dependent) === homes.get(prerequisite))
      .map(({ dependent }) => dependent),
  );
  return edges.filter((edge) => !(isFromNamespace(edge) && followers.has(edge.dependent)));
}

function isTangled({ arrows }: Island): boolean {
  return arrows.length > MAX_ARROWS;
}

/** Falls back on a box for each kind, and then on no arrows. */
function untangled(island: Island, edges: readonly PlanEdge[]): Island[] {
  if (!isTangled(island)) return [island];
  const entries = island.boxes.flatMap((box) => box.entries);
  const kinds = islandsOf(entries, edges, true);
  return kinds.some(isTangled) ? islandsOf(entries, [], true) : kinds;
}
