import type { Controller } from "@slipway/controller";
import { kubeletController } from "./kubelet.js";
import type { PodsOption } from "./options.js";
import { registrationControllers } from "./registration.js";

/** They need only a `Cluster`, so they also run beside Kubernetes' own controllers. */
export function nodeControllers(
  options: Readonly<{ nodes: number; pods?: PodsOption }>,
): Controller[] {
  return [...registrationControllers(options.nodes), kubeletController(options.pods)];
}
