import type { StatusCause } from "@slipway/client";
import { badRequest, invalid } from "../conventions/api-errors.js";
import { joinErrors } from "../conventions/join-errors.js";
import { NO_RESOURCE, type RequestInfo } from "../conventions/request-info.js";
import type { SelfSubjectRulesReview, SubjectAccessReview } from "../structs/generated/types.js";
import { invalidValue } from "../validation/field-errors.js";
import type { Rbac } from "./rbac.js";

/** Answers a SubjectAccessReview, or its `Self` or `Local` form. */
export function reviewAccess(
  rbac: Rbac,
  kind: string,
  { spec }: SubjectAccessReview,
  asker: RequestInfo,
) {
  const { resourceAttributes: about, nonResourceAttributes: url } = spec;
  const isSelf = kind.startsWith("Self");
  const isLocal = kind.startsWith("Local");
  const causes: StatusCause[] = [];
  const refuse = (field: string, value: unknown, why: string) =>
    causes.push(invalidValue(`spec.${field}`, value, why));
  if (about && url)
    refuse(
      "nonResourceAttributes",
      url,
      "cannot be specified in combination with resourceAttributes",
    );
  if (!about && !url) {
    refuse(
      "resourceAttributes",
      null,
      "exactly one of nonResourceAttributes or resourceAttributes must be specified",
    );
  }
  if (!isSelf && !spec.user && !spec.groups?.length)
    refuse("user", "", "at least one of user or group must be specified");
  if (isLocal && about && about.namespace !== asker.namespace) {
    refuse("resourceAttributes.namespace", about.namespace ?? "", "must match metadata.namespace");
  }
  if (isLocal && url) refuse("nonResourceAttributes", url, "disallowed on this kind of request");
  if (causes.length > 0) throw invalid({ group: "authorization.k8s.io", kind }, "", causes);

  const user = isSelf ? asker.user : { username: spec.user ?? "", groups: spec.groups ?? [] };
  const status = rbac.decide({
    ...NO_RESOURCE,
    verb: "",
    ...(about ?? { path: "", ...url }),
    user,
  });
  return { spec, status };
}

export function reviewRules(rbac: Rbac, { spec }: SelfSubjectRulesReview, { user }: RequestInfo) {
  if (!spec.namespace) throw badRequest("no namespace on request");
  const { rules, errors } = rbac.rulesFor(user, spec.namespace);
  const status = {
    resourceRules: rules.filter((it) => it.resources).map(({ nonResourceURLs, ...rule }) => rule),
    nonResourceRules: rules
      .filter((it) => it.nonResourceURLs)
      .map(({ verbs, nonResourceURLs }) => ({ verbs, nonResourceURLs })),
    incomplete: false,
    evaluationError: joinErrors(errors),
  };
  return { spec: {}, status };
}
