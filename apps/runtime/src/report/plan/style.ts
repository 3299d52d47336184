export const PLAN_STYLE = /* css */ `
/* The filter moves things about, and the page must stay where it is. */
html { overflow-anchor: none; }
main { display: flex; flex-direction: column; }
main.filtered { min-height: 100vh; }
main.filtered :is(#warnings, #order) { order: 1; }
.object, #objects { scroll-margin-top: 72px; }
.conflict { --tint: var(--pink); }
.failed, .blocked, .deleted, del { --tint: var(--red); }
.changed { --tint: var(--amber); }
.created, ins { --tint: var(--green); }
.kept, .note { --tint: var(--teal); }
.unchanged, .skipped, .unowned { --tint: var(--muted); }
.alarming { --tint: var(--red); }

.toolbar {
  position: sticky;
  top: 0;
  z-index: 1;
  display: flex;
  flex-wrap: wrap;
  align-items: center;
  gap: 8px;
  padding: 10px 0;
  border-bottom: 1px solid var(--line);
  background: var(--page);
}
.tally { display: flex; align-items: center; gap: 6px; padding: 3px 12px; font-size: 14px; }
.tally input { margin: 0; accent-color: var(--tint); }
#shown { margin-left: auto; }
#search {
  width: 300px;
  max-width: 100%;
  padding: 4px 10px;
  border: 1px solid var(--muted);
  border-radius: 6px;
  background: var(--page);
  font: inherit;
}

#warnings { margin-top: 16px; }
#warnings h2 { display: inline; color: var(--amber); }

.skip:not(:focus) { position: absolute; clip-path: inset(50%); }
.definitions { position: absolute; width: 0; height: 0; fill: var(--muted); }
.groups { display: flex; flex-wrap: wrap; gap: 12px 6px; margin: 10px 0; padding: 0; }
.groups li { display: flex; flex: auto; gap: 6px; max-width: 100%; }
.groups li + li::before { content: "→"; align-self: center; color: var(--muted); font-size: 18px; }
.group { flex: auto; min-width: 0; padding: 8px 12px 12px; border-radius: 8px; background: var(--panel); }
.group .muted { margin-left: 6px; font-size: 12px; font-weight: 400; }
.islands { display: flex; flex-wrap: wrap; align-items: start; gap: 14px 32px; margin-top: 8px; }
.islands svg { display: block; font: 12px var(--mono); }
.islands text { fill: var(--muted); dominant-baseline: central; }
.islands a text { fill: var(--tint); }
.islands .row { fill: var(--wash); }
.islands a:hover .row { stroke: var(--tint); }
.islands a:focus-visible { outline-offset: 0; }
.islands .unchanged text { fill: var(--text); }
.islands a .heading { fill: var(--muted); }
.box { fill: var(--page); stroke: var(--line); }
.arrow { fill: none; stroke: var(--muted); marker-end: url(#arrowhead); }
.arrow.ready { stroke-width: 2.5; }
.dimmed > :not(.box, .heading) { opacity: 0.25; }

.list h3 { margin: 14px 0 6px; }
.object {
  margin: 6px 0;
  padding: 0 12px;
  border: 1px solid var(--line);
  border-radius: 6px;
}
/* Thousands of objects stay quick, since only those in view are laid out. */
.object:nth-child(n + 100) {
  content-visibility: auto;
  contain-intrinsic-size: auto 33px;
}
.object[open] { padding-bottom: 6px; }
.object:target { border-color: var(--blue); }
#attention .object { border-left: 4px solid var(--tint); }
.object > summary { padding: 6px 0; outline-offset: -2px; }
.object summary .badge { min-width: 96px; margin-right: 4px; text-align: center; }
.object summary .muted { margin-left: 6px; font-size: 12px; }

.fields { margin-bottom: 6px; table-layout: fixed; }
.fields th:first-child { width: 40%; padding-left: 11px; }
.fields th:last-child { width: 20%; }
.fields td:first-child { padding-left: 11px; background: var(--wash); box-shadow: inset 3px 0 var(--tint); }
.fields td:first-child code { color: var(--tint); }
.fields :is(td, th):nth-child(2) { padding-left: 12px; }
.fields pre { margin: 0; white-space: pre-wrap; word-break: break-all; }
.fields pre > * { display: block; padding-left: 2ch; text-indent: -2ch; }
ins, del { background: var(--wash); color: var(--tint); text-decoration: none; white-space: pre-wrap; }

@media (width < 760px) {
  .toolbar { position: static; }
  #search { width: 100%; }
  .fields :is(td, th):nth-child(2) { padding-left: 0; }
  .groups li + li::before { display: none; }
}
`;
