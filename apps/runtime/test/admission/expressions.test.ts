import { expect, test } from "vitest";
import { startPlane } from "../support/plane.ts";

const ADMISSION = "/apis/admissionregistration.k8s.io/v1";
const spec = { nothing: null, empty: "", hex: "0x10", one: "1", word: "abc" };

// What kube-apiserver 1.34 makes of each expression.
const OUTCOMES = {
  "has(object.spec.nothing)": "true",
  "'nothing' in object.spec": "true",
  "has(object.spec.absent)": "false",
  "int(object.spec.empty) == 0": "error",
  "int(object.spec.hex) == 16": "error",
  "int(' ' + object.spec.one) == 1": "error",
  "int('-00' + object.spec.one) == -1": "true",
  "uint(object.spec.one) == 1u": "true",
  "uint('+' + object.spec.one) == 1u": "error",
  "double(object.spec.empty) == 0.0": "error",
  "double(object.spec.word) != 1.0": "error",
  "double(object.spec.one + '.') == 1.0": "true",
  "double(object.spec.one + 'e999') > 1.0": "error",
  "double(object.spec.empty + 'Inf') > 1.0": "true",
  "isIP('01.1.1.1')": "false",
  "isIP('2001:0db8::01')": "true",
  "isCIDR('10.0.0.0/08')": "false",
  "isCIDR('0.0.0.0/0')": "true",
  "isQuantity(' 1')": "false",
  "duration(object.spec.empty + '-') == duration('0s')": "error",
  "duration('1\u03bcs') == duration('1us')": "true",
  "timestamp('2020-01-01T00:00:00,1234567891Z') == timestamp('2020-01-01T00:00:00.123456789Z')":
    "true",
  "timestamp(86400) == timestamp('1970-01-02T00:00:00Z')": "true",
  "object.spec.?one.orValue(object.spec.absent) == '1'": "true",
  "object.spec.?one.or(optional.of(object.spec.absent)).value() == '1'": "true",
  "object.spec.?absent.orValue(int(object.spec.word)) == 1": "error",
  "object.?absent.or(object.?spec).one.value() == '1'": "true",
  "[object.?spec].all(o, has(o.one) && !has(o.absent) && o.absent.deeper.orValue(1) == 1)": "true",
  "dyn({'a': optional.none()}) == dyn(optional.none())": "false",
  "optional.of([1])[0].value() == 1": "true",
  "[[1, 2], [3]].all(i, v, v.all(v, i, i > v))": "true",
};

test("policies read nulls, numbers, addresses, times and optionals as Kubernetes does", async () => {
  const { http } = await startPlane();
  const openAPIV3Schema = { type: "object", "x-kubernetes-preserve-unknown-fields": true };
  await http.send("POST", "/apis/apiextensions.k8s.io/v1/customresourcedefinitions", {
    metadata: { name: "widgets.example.com" },
    spec: {
      group: "example.com",
      scope: "Cluster",
      names: { plural: "widgets", kind: "Widget" },
      versions: [{ name: "v1", served: true, storage: true, schema: { openAPIV3Schema } }],
    },
  });
  const rule = { apiGroups: ["*"], apiVersions: ["*"], operations: ["*"], resources: ["widgets"] };
  const outcomes = {};
  for (const [index, expression] of Object.keys(OUTCOMES).entries()) {
    const metadata = { name: `case-${index}` };
    await http.send("POST", `${ADMISSION}/validatingadmissionpolicies`, {
      metadata,
      spec: {
        matchConstraints: { resourceRules: [{ ...rule, resourceNames: [metadata.name] }] },
        validations: [{ expression }],
      },
    });
    await http.send("POST", `${ADMISSION}/validatingadmissionpolicybindings`, {
      metadata,
      spec: { policyName: metadata.name, validationActions: ["Deny"] },
    });
    const widget = { apiVersion: "example.com/v1", kind: "Widget", metadata, spec };
    const { code, body } = await http.send("POST", "/apis/example.com/v1/widgets", widget);
    if (code === 201) outcomes[expression] = "true";
    else if (body.message.includes("failed expression")) outcomes[expression] = "false";
    else outcomes[expression] = body.message.includes("conversion error") ? "error" : body.message;
  }
  expect(outcomes).toEqual(OUTCOMES);
});

test.each([
  ["namespaceObject.metadata.labels['a'] == 'b'", 201],
  ["namespaceObject.kind == 'Namespace'", 422],
  ["object.spec.containers[0].name", 422],
  ["[1, 'a'].size() == 2", 422],
  ["[1].all(i, i, i == 1)", 422],
  ["[1].all(i, 1, true)", 422],
  ["'%d %s'.format([1, 'a']) == '1 a'", 201],
])("a policy that says %s gets %i", async (expression, code) => {
  const { http } = await startPlane();
  const rule = { apiGroups: [""], apiVersions: ["v1"], operations: ["*"], resources: ["pods"] };
  const spec = { matchConstraints: { resourceRules: [rule] }, validations: [{ expression }] };
  const path = `${ADMISSION}/validatingadmissionpolicies`;
  expect((await http.send("POST", path, { metadata: { name: "a" }, spec })).code).toBe(code);
});
