import { expect } from "vitest";

/** Would end any element, attribute or comment that it was put into unescaped. */
export const HOSTILE = `"'--></title></script></style><img src=x onerror=alert(1)>&lt;`;
export const ESCAPED =
  "&quot;&#39;--&gt;&lt;/title&gt;&lt;/script&gt;&lt;/style&gt;&lt;img src=x onerror=alert(1)&gt;&amp;lt;";

export function plannedObject(name, more = {}) {
  const ref = { id: name, apiVersion: "v1", kind: "ConfigMap", namespace: "shop", name };
  return { ...ref, group: 0, outcome: "created", changes: [], handovers: [], notes: [], ...more };
}

/** Each edge is `[prerequisite, dependent]`. */
export function planOf(objects, edges = [], more = {}) {
  const groups = [...new Set(objects.map(({ group }) => group))].map((group) => {
    return { group, ids: objects.filter((it) => it.group === group).map(({ id }) => id) };
  });
  const stated = edges.map(([prerequisite, dependent]) => {
    return { prerequisite, dependent, until: "ready", reason: "depends-on" };
  });
  return {
    objects,
    order: { groups, edges: stated },
    fieldManager: "slipway",
    warnings: [],
    ...more,
  };
}

export const count = (page, text) => page.split(text).length - 1;

/** Nothing but the page's own script and style, and no address but its own anchors. */
export function expectSelfContained(page) {
  const tags = page
    .match(/<[a-z][^>]*>/g)
    .join("")
    .replace(/ content="[^"]*"/g, "");
  expect(tags).not.toMatch(/<(img|link|iframe|object)|\s(src|style|on\w+)=|href="[^#]/);
  expect(page).not.toMatch(/https?:|@import|url\((?!#)/);
  expect([count(page, "<script"), count(page, "</script"), count(page, "</style")]).toEqual([
    1, 1, 1,
  ]);
  expect(page).toContain("default-src 'none'");
}
