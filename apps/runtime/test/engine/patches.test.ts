import { ApiError } from "@slipway/client";
import fc from "fast-check";
import { expect, test } from "vitest";
import { jsonPatch } from "../../dist/engine/worker/patch/json-patch.js";
import { strategicPatch } from "../../dist/engine/worker/patch/strategic-patch.js";
import { builtinKind } from "../../dist/kinds/builtin-kind.js";

const { patchRules } = builtinKind("v1", "Pod");
const pod = (containers) => ({ spec: { containers } });
const name = fc.constantFrom("a", "b", "c", "d", "e");
const containers = fc.uniqueArray(fc.record({ name, image: name }), { selector: (it) => it.name });

/** Runs a patch, which may be refused but must neither crash nor change its inputs. */
function survives(patcher, target, patch) {
  const before = JSON.stringify([target, patch]);
  try {
    patcher(target, patch);
  } catch (error) {
    expect(error).toBeInstanceOf(ApiError);
  }
  expect(JSON.stringify([target, patch])).toBe(before);
  expect(Object.keys(Object.prototype)).toEqual([]);
}

test("a strategic patch of a keyed list is a map update that keeps both sides' order", () => {
  const agrees = fc.property(containers, containers, fc.array(name), (live, patch, deletions) => {
    const model = new Map(live.map((item) => [item.name, item]));
    for (const deleted of deletions) model.delete(deleted);
    for (const item of patch) model.set(item.name, item);

    const directives = deletions.map((deleted) => ({ name: deleted, $patch: "delete" }));
    const merged = strategicPatch(pod(live), pod([...patch, ...directives]), patchRules).spec
      .containers;
    const isPatched = (item) => patch.some((it) => it.name === item.name);
    expect(merged.filter(isPatched)).toEqual(patch);
    expect(merged.filter((it) => !isPatched(it))).toEqual(
      [...model.values()].filter((it) => !isPatched(it)),
    );
  });
  fc.assert(agrees, { seed: 1, numRuns: 300 });
});

test("any strategic patch gives a result or an API error", () => {
  const keys = fc.constantFrom(
    ...["containers", "name", "env", "volumes", "__proto__", "$patch", "$retainKeys"],
    ...[
      "$setElementOrder/containers",
      "$setElementOrder/env",
      "$deleteFromPrimitiveList/containers",
    ],
  );
  const leaves = [fc.constantFrom("a", "b", "delete", "replace", "name", 1, null, true)];
  const spec = fc.object({ key: keys, values: leaves, maxDepth: 4, maxKeys: 3 });
  const target = pod([{ name: "a", env: [{ name: "b" }] }, { name: "b" }]);
  const patcher = (live, patch) => strategicPatch(live, patch, patchRules);
  fc.assert(
    fc.property(spec, (it) => survives(patcher, target, { spec: it })),
    { seed: 1, numRuns: 2000 },
  );
});

test("JSON patch edits a list as splice does", () => {
  const agrees = fc.property(fc.array(fc.tuple(fc.boolean(), fc.nat())), (edits) => {
    const model = [];
    const patch = edits.map(([wantsRemoval, value]) => {
      const removes = wantsRemoval && model.length > 0;
      const index = value % (model.length + (removes ? 0 : 1));
      model.splice(index, removes ? 1 : 0, ...(removes ? [] : [value]));
      return { op: removes ? "remove" : "add", path: `/a~1b~0/${index}`, value };
    });
    expect(jsonPatch({ "a/b~": [] }, patch)).toEqual({ "a/b~": model });
  });
  fc.assert(agrees, { seed: 1 });
});

test("any JSON patch gives a result or an API error", () => {
  const step = fc.constantFrom("a", "list", "0", "-", "-1", "9", "", "__proto__", "constructor");
  const pointer = fc.array(step, { maxLength: 3 }).map((steps) => ["", ...steps].join("/"));
  const op = fc.constantFrom("add", "remove", "replace", "move", "copy", "test", "other");
  const fields = { op, path: pointer, from: pointer, value: fc.jsonValue({ maxDepth: 1 }) };
  const patches = fc.array(fc.record(fields, { requiredKeys: ["op"] }), { maxLength: 4 });
  const target = { a: { list: [1, {}] }, list: [[]] };
  fc.assert(
    fc.property(patches, (it) => survives(jsonPatch, target, it)),
    { seed: 1, numRuns: 2000 },
  );
});
