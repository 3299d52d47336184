export const CAPACITY_STYLE = /* css */ `
h3 { margin-top: 16px; }
figure { margin: 12px 0; }
figcaption .muted { margin-left: 6px; }
.definitions { position: absolute; width: 0; height: 0; fill: var(--muted); }
.plot { padding-left: 58px; }
.chart { display: block; overflow: visible; font: 12px var(--mono); }
.chart :is(polygon, path) { vector-effect: non-scaling-stroke; }
.ticks.narrow { display: none; }
@media (width < 1050px) {
  .ticks.wide { display: none; }
  .ticks.narrow { display: inline; }
}
.ticks .last text { text-anchor: end; }
.ticks line { stroke: var(--line); }
.ticks text { fill: var(--muted); font-size: 11px; text-anchor: middle; }
.amount { fill: var(--muted); text-anchor: end; dominant-baseline: central; }
.floor { stroke: var(--muted); }
.limit { stroke: var(--red); stroke-width: 1.5; stroke-dasharray: 6 4; pointer-events: none; }

.hold polygon, .total { fill: color-mix(in srgb, var(--tint) 30%, var(--page)); stroke: var(--tint); }
.hold text { fill: var(--text); dominant-baseline: central; }
.hold:focus { outline: none; }
.hold:is(:hover, :focus) polygon { stroke: var(--text); stroke-width: 2.5; }
.outage polygon, .total.outage { fill: url(#hatching); }
.outage text { stroke: var(--page); stroke-width: 5; paint-order: stroke; }

.key { display: inline-block; width: 18px; height: 11px; margin-right: 6px; }
.key { border: 1px solid var(--tint); background: color-mix(in srgb, var(--tint) 30%, var(--page)); }
.key.outage { background: repeating-linear-gradient(135deg, var(--muted) 0 1px, var(--page) 1px 4px); }
.key.line { height: 6px; border: 0; border-top: 2px dashed var(--red); background: none; }
.legend { display: flex; flex-wrap: wrap; gap: 4px 20px; }

#tooltip {
  position: absolute;
  top: 0;
  left: 0;
  max-width: min(520px, 90vw);
  padding: 8px 12px;
  border: 1px solid var(--muted);
  border-radius: 6px;
  background: var(--panel);
  box-shadow: 0 4px 14px #0003;
  white-space: pre-line;
  pointer-events: none;
}
#tooltip::first-line { font-weight: 600; }
`;
