import type { Controller } from "@slipway/controller";
import { namespaceDefaultsController } from "./access/namespace-defaults.js";
import { roleAggregationController } from "./access/role-aggregation.js";
import { type TokenOptions, tokenSecretController } from "./access/token-secrets.js";
import { budgetController } from "./disruption/budgets.js";
import { staleMarkController } from "./disruption/disruption-target.js";
import { loadBalancerController } from "./endpoints/load-balancers.js";
import { mirroringController } from "./endpoints/mirroring.js";
import { serviceController } from "./endpoints/services.js";
import { conditionTaintController } from "./nodes/condition-taints.js";
import { strandedPodController } from "./nodes/stranded-pods.js";
import { taintEvictionController } from "./nodes/taint-eviction.js";
import { claimController } from "./volumes/claims.js";
import { ephemeralVolumeController } from "./volumes/ephemeral.js";
import { claimProtectionController, volumeProtectionController } from "./volumes/protection.js";
import { volumeController } from "./volumes/volumes.js";

export function housekeepingControllers(options: TokenOptions): Controller[] {
  return [
    namespaceDefaultsController(options.rootCa),
    tokenSecretController(options),
    roleAggregationController(),
    serviceController(),
    mirroringController(),
    loadBalancerController(),
    budgetController(),
    staleMarkController(),
    conditionTaintController(),
    taintEvictionController(),
    strandedPodController(),
    claimController(),
    volumeController(),
    ephemeralVolumeController(),
    claimProtectionController(),
    volumeProtectionController(),
  ];
}
