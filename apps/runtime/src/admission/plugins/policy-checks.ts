// Compiles the expressions of policies and webhooks as they are written.
import type { StatusCause } from "@slipway/client";
import { invalid } from "../../conventions/api-errors.js";
import type {
  ValidatingAdmissionPolicy,
  ValidatingWebhookConfiguration,
} from "../../structs/generated/types.js";
import { invalidValue } from "../../validation/field-errors.js";
import type { Expression } from "../policies/expressions.js";
import { CREATE_OR_UPDATE, type Plugin } from "./plugin.js";

const GROUP = "admissionregistration.k8s.io";

function faults(
  list: string,
  field: string,
  expressions: readonly (Expression | undefined)[],
): StatusCause[] {
  return expressions.flatMap((it, index) =>
    it?.error ? [invalidValue(`${list}[${index}].${field}`, it.source, it.error)] : [],
  );
}

export const policyChecks: Plugin<ValidatingAdmissionPolicy> = {
  storages: [`validatingadmissionpolicies.${GROUP}`],
  operations: CREATE_OR_UPDATE,
  async validate({ metadata, spec }, { versions }) {
    const { compilePolicy } = await import("../policies/expressions.js");
    const { conditions, variables, validations, annotations } = compilePolicy(spec);
    const causes = [
      ...faults("spec.matchConditions", "expression", conditions),
      ...faults("spec.variables", "expression", variables),
      ...faults(
        "spec.validations",
        "expression",
        validations.map((it) => it.test),
      ),
      ...faults(
        "spec.validations",
        "messageExpression",
        validations.map((it) => it.wording),
      ),
      ...faults("spec.auditAnnotations", "valueExpression", annotations),
    ];
    if (causes.length > 0) throw invalid(versions[0], metadata.name ?? "", causes);
  },
};

export const webhookChecks: Plugin<ValidatingWebhookConfiguration> = {
  storages: [`validatingwebhookconfigurations.${GROUP}`, `mutatingwebhookconfigurations.${GROUP}`],
  operations: CREATE_OR_UPDATE,
  async validate({ metadata, webhooks = [] }, { versions }) {
    if (!webhooks.some((it) => it.matchConditions)) return;
    const { compileConditions } = await import("../policies/expressions.js");
    const causes = webhooks.flatMap(({ matchConditions }, index) =>
      faults(
        `webhooks[${index}].matchConditions`,
        "expression",
        compileConditions(matchConditions),
      ),
    );
    if (causes.length > 0) throw invalid(versions[0], metadata.name ?? "", causes);
  },
};
