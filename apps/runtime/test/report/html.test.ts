import { expect, test } from "vitest";
import { html, raw } from "../../dist/report/page/html.js";

test("values are escaped once, at any depth, and markup is left alone", () => {
  const item = html`<li title="${`"'`}">${"<&>"}</li>`;
  expect(String(html`${[[item], "<"]}${raw("<hr>")}`)).toBe(
    '<li title="&quot;&#39;">&lt;&amp;&gt;</li>&lt;<hr>',
  );
});

test("booleans and absent values give nothing, but zero is a number", () => {
  expect(String(html`a${false}${true}${null}${[undefined]}${0}\n`)).toBe("a0\n");
});

test("an object that only looks like markup is text", () => {
  expect(String(html`${{ toString: () => "<b>" }}`)).toBe("&lt;b&gt;");
});
