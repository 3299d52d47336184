import type { PluginName } from "../../conventions/api-settings.js";
import { certificateApproval, certificateSigning, certificateSubject } from "./certificates.js";
import { claimResize, defaultIngressClass, defaultStorageClass } from "./classes.js";
import { deviceAdminAccess } from "./devices.js";
import { bindingEscalation, roleEscalation } from "./escalation.js";
import { claimLimits, podLimits } from "./limit-ranger.js";
import type { Plugin } from "./plugin.js";
import { namespaceSecurity, podSecurity, workloadSecurity } from "./pod-security/plugins.js";
import { policyChecks, webhookChecks } from "./policy-checks.js";
import { defaultTolerations, oneDefaultPriority, podPriority, runtimeClass } from "./scheduling.js";
import { ephemeralContainerAccount, podAccount } from "./service-account.js";

/** Those without a name are part of Kubernetes' storage, and no flag switches them. */
type Row = readonly [name: PluginName | undefined, ...parts: unknown[]];

/** In the order in which kube-apiserver runs them. Policies, webhooks and quota follow. */
const ROWS: readonly Row[] = [
  [undefined, roleEscalation, bindingEscalation, policyChecks, webhookChecks, deviceAdminAccess],
  ["LimitRanger", podLimits, claimLimits],
  ["ServiceAccount", podAccount, ephemeralContainerAccount],
  ["PodSecurity", podSecurity, workloadSecurity, namespaceSecurity],
  ["Priority", podPriority, oneDefaultPriority],
  ["DefaultTolerationSeconds", defaultTolerations],
  ["DefaultStorageClass", defaultStorageClass],
  ["PersistentVolumeClaimResize", claimResize],
  ["RuntimeClass", runtimeClass],
  ["CertificateApproval", certificateApproval],
  ["CertificateSigning", certificateSigning],
  ["CertificateSubjectRestriction", certificateSubject],
  ["DefaultIngressClass", defaultIngressClass],
];

export const PLUGINS = ROWS.flatMap(([name, ...parts]) =>
  parts.map((part) => ({ ...(part as Plugin<unknown>), name })),
);
