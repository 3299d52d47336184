import { expect, test } from "vitest";
import { onEveryTarget, resultFor } from "../rollout/harness.ts";
import * as o from "../rollout/objects.ts";

function policyAgainst(name) {
  const head = { apiVersion: "admissionregistration.k8s.io/v1", metadata: { name } };
  const rule = {
    apiGroups: [""],
    apiVersions: ["v1"],
    operations: ["*"],
    resources: ["configmaps"],
  };
  const validations = [{ expression: `object.metadata.name != '${name}'` }];
  return [
    {
      ...head,
      kind: "ValidatingAdmissionPolicy",
      spec: { matchConstraints: { resourceRules: [rule] }, validations },
    },
    {
      ...head,
      kind: "ValidatingAdmissionPolicyBinding",
      spec: { policyName: name, validationActions: ["Deny"] },
    },
  ];
}

onEveryTarget((open) => {
  test("a plan applies the policies of its input", async () => {
    const t = await open();
    const plan = await t.plan([
      ...policyAgainst("by-input"),
      o.configMap("by-input"),
      o.configMap("fine"),
    ]);
    const maps = plan.objects.filter(({ kind }) => kind === "ConfigMap");
    expect(Object.fromEntries(maps.map((it) => [it.name, it.outcome]))).toEqual({
      "by-input": "failed",
      fine: "created",
    });
  });

  test("a prediction applies the policies of the target", async () => {
    const t = await open();
    await t.apply(policyAgainst("by-target"));
    const home = o.namespace();
    const plan = await t.plan([home, o.inNamespace(home.metadata.name, o.configMap("by-target"))]);
    expect(resultFor(plan, "by-target")).toMatchObject({ outcome: "failed", predicted: true });
  });
});
