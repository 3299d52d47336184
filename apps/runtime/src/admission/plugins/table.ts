import { certificateApproval, certificateSigning, certificateSubject } from "./certificates.js";
import { claimResize, defaultIngressClass, defaultStorageClass } from "./classes.js";
import { deviceAdminAccess } from "./devices.js";
import { bindingEscalation, roleEscalation } from "./escalation.js";
import { claimLimits, podLimits } from "./limit-ranger.js";
import type { Plugin } from "./plugin.js";
import { namespaceSecurity, podSecurity, workloadSecurity } from "./pod-security.js";
import { policyChecks, webhookChecks } from "./policy-checks.js";
import { defaultTolerations, oneDefaultPriority, podPriority, runtimeClass } from "./scheduling.js";
import { ephemeralContainerAccount, podAccount } from "./service-account.js";

/** In the order in which kube-apiserver runs them. Policies, webhooks and quota follow. */
export const PLUGINS = [
  roleEscalation,
  bindingEscalation,
  policyChecks,
  webhookChecks,
  deviceAdminAccess,
  podLimits,
  claimLimits,
  podAccount,
  ephemeralContainerAccount,
  podSecurity,
  workloadSecurity,
  namespaceSecurity,
  podPriority,
  oneDefaultPriority,
  defaultTolerations,
  defaultStorageClass,
  claimResize,
  runtimeClass,
  certificateApproval,
  certificateSigning,
  certificateSubject,
  defaultIngressClass,
] as readonly Plugin<unknown>[];
