import { getOwn } from "@slipway/core";
import { approval, signing } from "./cluster/signing-requests.js";
import { ephemeralContainers } from "./pod/subresources/ephemeral-containers.js";
import { resize } from "./pod/subresources/resize.js";
import type { SubresourceRules, Typed } from "./rules.js";

/** The subresources that take a whole object by rules of their own, and not a plain `status`'s. */
const RULES: Readonly<Record<string, SubresourceRules<Typed>>> = {
  "CertificateSigningRequest/approval": approval,
  "CertificateSigningRequest/status": signing,
  "Pod/ephemeralcontainers": ephemeralContainers,
  "Pod/resize": resize,
};

export function subresourceRules(
  kind: string,
  subresource: string | undefined,
): SubresourceRules<Typed> | undefined {
  return subresource === undefined ? undefined : getOwn(RULES, `${kind}/${subresource}`);
}
