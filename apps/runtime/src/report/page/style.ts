const HUES = 7;

/** The class that sets `--tint` for the nth owner or booking. Hues repeat, so show a name too. */
export function hueClass(index: number): string {
  return `hue-${index % HUES}`;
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
.scrolls > table { min-width: 560px; }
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

.hue-0 { --tint: var(--blue); }
.hue-1 { --tint: var(--orange); }
.hue-2 { --tint: var(--teal); }
.hue-3 { --tint: var(--violet); }
.hue-4 { --tint: var(--pink); }
.hue-5 { --tint: var(--green); }
.hue-6 { --tint: var(--amber); }
`;
