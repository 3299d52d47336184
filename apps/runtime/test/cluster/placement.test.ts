import { expect, test } from "vitest";
import { selectsNode, untoleratedTaints } from "../../dist/controllers/shared/placement.js";

const node = { metadata: { name: "n1", labels: { zone: "b", cores: "8" } } };
const label = (key, operator, ...values) => ({ matchExpressions: [{ key, operator, values }] });
const named = (operator, name) => ({
  matchFields: [{ key: "metadata.name", operator, values: [name] }],
});
const requiring = (...nodeSelectorTerms) => ({
  affinity: {
    nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms } },
  },
});

test.each([
  ["no wishes", {}, true],
  ["a label that it has", { nodeSelector: { zone: "b" } }, true],
  ["an empty value for a label that it lacks", { nodeSelector: { gpu: "" } }, false],
  ["values in any order", requiring(label("zone", "In", "c", "b", "a")), true],
  ["NotIn on an absent label", requiring(label("gpu", "NotIn", "x")), true],
  ["numbers, not text", requiring(label("cores", "Lt", "10")), true],
  ["Gt on what is no number", requiring(label("zone", "Gt", "1")), false],
  ["one term of two", requiring(label("gpu", "Exists"), named("In", "n1")), true],
  ["half a term", requiring({ ...label("zone", "Exists"), ...named("NotIn", "n1") }), false],
  ["an empty term", requiring({}), false],
  [
    "affinity, but not the selector",
    { ...requiring(named("In", "n1")), nodeSelector: { a: "b" } },
    false,
  ],
])("selecting a Node: %s", (_, spec, expected) => {
  expect(selectsNode(spec, node)).toBe(expected);
});

test.each([
  [[], ["gpu", "down"]],
  [[{ operator: "Exists" }], []],
  [[{ operator: "Exists", effect: "NoExecute" }], ["gpu"]],
  [[{ key: "gpu", value: "a100" }, { key: "down" }], []],
  [[{ key: "gpu", value: "h100" }], ["gpu", "down"]],
  [[{ key: "gpu", operator: "Exists", effect: "NoExecute" }], ["gpu", "down"]],
])("the tolerations %j leave the taints %j", (tolerations, expected) => {
  const taints = [
    { key: "gpu", value: "a100", effect: "NoSchedule" },
    { key: "down", effect: "NoExecute" },
    { key: "spot", effect: "PreferNoSchedule" },
  ];
  const left = untoleratedTaints({ tolerations }, { spec: { taints } });
  expect(left.map(({ key }) => key)).toEqual(expected);
});
