const NAMED_HUES = ["blue", "orange", "teal", "violet", "pink", "green", "amber"];
/** Steps of this many degrees never come round to the same hue, and keep neighbours far apart. */
const GOLDEN_ANGLE = 137.508;

/** The class that sets `--tint` for the nth owner or booking. Many hues look alike, so show a name too. */
export function hueClass(index: number): string {
  return `hue-${index}`;
}

/** Defines the first `count` of those classes. */
export function hueStyle(count: number): string {
  const rules = Array.from({ length: Math.max(count, 1) }, (_, index) => {
    const named = NAMED_HUES[index];
    return `.${hueClass(index)} { --tint: ${named ? `var(--${named})` : furtherHue(index)}; }\n`;
  });
  return rules.join("");
}

/** It is deeper than the named ones, which tells it from any whose hue is near. */
function furtherHue(index: number): string {
  const hue = ((index * GOLDEN_ANGLE) % 360).toFixed(1);
  const step = 0.07 * (index % 2);
  const shade = (lightness: number) => `oklch(${lightness.toFixed(2)} 0.12 ${hue})`;
  return `light-dark(${shade(0.34 + step)}, ${shade(0.9 - step)})`;
}

export const BASE_STYLE = /* css */ `
:root {
  color-scheme: light dark;
  --page: light-dark(#ffffff, #11151b);
  --panel: light-dark(#f5f7f9, #1a2029);
  --line: light-dark(#d3d9e0, #38414d);
  --text: light-dark(#1c2229, #e4e9ef);
  --muted: light-dark(#57626e, #9ba7b4);
  --blue: light-dark(#0b5fc4, #6fb1ff);
  --green: light-dark(#17702f, #5fd07c);
  --amber: light-dark(#855a00, #e6b846);
  --red: light-dark(#bd1f2b, #ff8a84);
  --pink: light-dark(#ab2079, #f791cd);
  --teal: light-dark(#066c74, #4fcfd4);
  --orange: light-dark(#a84600, #ffa263);
  --violet: light-dark(#6d40cc, #bb9dff);
  --tint: var(--muted);
  --mono: ui-monospace, "SF Mono", Menlo, Consolas, "DejaVu Sans Mono", monospace;
}
* {
  box-sizing: border-box;
  --wash: color-mix(in srgb, var(--tint) 11%, var(--page));
}
[hidden] { display: none !important; }
:focus-visible { outline: 2px solid var(--blue); outline-offset: 2px; }

body {
  max-width: 1200px;
  margin: 0 auto;
  padding: 20px 24px 48px;
  background: var(--page);
  color: var(--text);
  font: 14px/1.5 system-ui, sans-serif;
  overflow-wrap: anywhere;
}
header { display: flex; flex-wrap: wrap; align-items: baseline; column-gap: 16px; }
h1 { margin: 0; font-size: 22px; }
h2 { margin: 22px 0 6px; font-size: 17px; }
h3 { margin: 0; font-size: 14px; }
p { margin: 6px 0; }
a { color: var(--blue); }
code, pre { font: 12.5px/1.5 var(--mono); }
table { width: 100%; border-collapse: collapse; }
th { color: var(--muted); font-size: 12px; font-weight: 600; text-align: left; }
th, td { padding: 5px 16px 5px 0; border-bottom: 1px solid var(--line); vertical-align: baseline; }
th { overflow-wrap: normal; }
summary { cursor: pointer; }

.muted { color: var(--muted); }
.scrolls { max-width: 100%; overflow-x: auto; }
.badge {
  display: inline-block;
  padding: 0 8px;
  border: 1px solid color-mix(in srgb, var(--tint) 45%, var(--page));
  border-radius: 10px;
  background: var(--wash);
  color: var(--tint);
  font-size: 12px;
  font-weight: 600;
}
.notice {
  padding: 6px 12px;
  border-left: 3px solid var(--tint);
  background: var(--wash);
  white-space: pre-line;
}
.error { --tint: var(--red); }
.warning { --tint: var(--amber); }

/* On a phone each row of a table becomes a block, so that nothing lies off the screen. */
@media (width < 760px) {
  body { padding: 12px 12px 32px; }
  table, tbody, tr, td { display: block; }
  tr { padding: 6px 0; border-bottom: 1px solid var(--line); }
  tr:has(th) { display: none; }
  td { padding: 1px 0; border: 0; }
  td[data-label]::before { content: attr(data-label) ": "; color: var(--muted); }
}
`;
