import { expect, test } from "vitest";
import * as api from "../src/index.js";

const { BiMultimap, EVERYTHING, formatKey, fromServiceSelector, matchesSelector, parseKey } = api;
const pod = { kind: "Pod", metadata: { namespace: "shop", name: "a", labels: { app: "web" } } };
const service = { kind: "Service", metadata: { namespace: "shop", name: "web" } };

test("a Kubernetes object brings its own name and labels", () => {
  const index = new BiMultimap();
  index.putSelector(service, fromServiceSelector({ app: "web" }));
  expect(index.put(pod).added).toEqual([service]);
  expect(index.select(parseKey("shop/web"))).toEqual([pod]);
  expect(index.put(pod, {}).removed).toEqual([service]);
  const node = { metadata: { name: "n" } };
  index.put(node);
  index.keepOnly([node]);
  expect([...index].map(formatKey)).toEqual(["/n"]);
  expect(index.get({ namespace: "", name: "n" })).toBe(node);
});

test("an item with a key of its own takes nothing from its metadata", () => {
  const index = new BiMultimap();
  index.put({ ...pod, namespace: "x", name: "y" });
  expect(index.query(api.parseSelector("!app")).map(formatKey)).toEqual(["x/y"]);
});

test.each([undefined, null, {}])("a Service with the selector %j selects no Pod", (selector) => {
  expect(matchesSelector(fromServiceSelector(selector), { app: "web" })).toBe(false);
});

test.each([3, 40])("%i values need not be sorted", (length) => {
  const values = Array.from({ length }, (_, at) => `v${length - at}`);
  const selector = { requirements: [{ key: "a", op: "in", values }] };
  expect(values.filter((a) => matchesSelector(selector, { a }))).toEqual(values);
  expect(matchesSelector(selector, { a: "other" })).toBe(false);
});

const written = (requirement) => ({ requirements: [requirement] });

test.each([
  ["INVALID_KEY", (index) => index.put({ metadata: { generateName: "a-" } })],
  ["INVALID_KEY", (index) => index.has("shop/a")],
  ["INVALID_KEY", (index) => index.delete({ name: "a" })],
  ["INVALID_KEY", (index) => index.select(undefined)],
  ["INVALID_KEY", (index) => index.keepOnly(["shop/a"])],
  ["INVALID_KEY", () => formatKey("shop/a")],
  ["INVALID_ARGUMENT", (index) => index.keepOnly({ items: [pod] })],
  ["INVALID_ARGUMENT", (index) => index.put(pod, new Map([["app", "db"]]))],
  ["INVALID_ARGUMENT", (index) => index.put(pod, "app=db")],
  ["INVALID_ARGUMENT", (index) => index.put(pod, { version: 1 })],
  ["INVALID_ARGUMENT", (index) => index.query(EVERYTHING, "ops")],
  ["INVALID_ARGUMENT", (index) => index.putSelector(service, EVERYTHING, { allNamespaces: "no" })],
  ["INVALID_ARGUMENT", () => matchesSelector(EVERYTHING, pod)],
  ["INVALID_ARGUMENT", () => api.parseSelector({ app: "web" })],
  ["INVALID_ARGUMENT", () => parseKey(["a", "/"])],
  ["INVALID_SELECTOR", (index) => index.putSelector(service, { matchLabels: { app: "web" } })],
  ["INVALID_SELECTOR", (index) => index.query("app=web")],
  ["INVALID_SELECTOR", () => matchesSelector(written({ key: "a", op: "In", values: ["b"] }))],
  ["INVALID_SELECTOR", () => api.formatSelector(written({ key: "a", op: "=", values: "web" }))],
  ["INVALID_SELECTOR", () => api.fromLabelSelector({ matchLabels: new Map([["a", "b"]]) })],
  ["INVALID_SELECTOR", () => fromServiceSelector({ matchLabels: { app: "web" } })],
])("%s, with nothing changed: %s", (code, call) => {
  const index = new BiMultimap();
  index.put(pod);
  expect(() => call(index)).toThrow(expect.objectContaining({ code }));
  expect([index.query(api.parseSelector("app=web")), index.selectorCount]).toEqual([[pod], 0]);
});

test("a number is no label key or value", () => {
  const problems = [...api.labelKeyProblems(1), ...api.labelValueProblems(1)];
  expect(problems).toEqual(["must be a string", "must be a string"]);
});
