import { AdmissionChain, type AdmissionOptions } from "../admission/admission-chain.js";
import { AccessControl, type AccessOptions } from "../auth/access-control.js";
import { type ApiSettings, DEFAULT_SETTINGS } from "../conventions/api-settings.js";
import type { Engine } from "../engine/engine.js";
import type { Hooks } from "../engine/hooks.js";
import type { Mode } from "./modes.js";

export type HookOptions = Pick<AdmissionOptions, "pool" | "services" | "maxPods" | "onError"> &
  Readonly<{ settings?: ApiSettings; access?: AccessOptions }>;

export function createHooks(
  engine: Engine,
  { callsWebhooks, quotas, admitsAccounts, workloads }: Mode,
  options: HookOptions & Pick<AdmissionOptions, "signal">,
): Hooks {
  const { settings = DEFAULT_SETTINGS } = options;
  const isWholeCluster = workloads === "cluster";
  const access = new AccessControl(engine.state, engine.clock, options.access);
  const admission = new AdmissionChain(engine, {
    ...options,
    callsWebhooks,
    quotas,
    isWholeCluster,
    plugins: { ...settings.plugins, ...(!admitsAccounts && { ServiceAccount: false }) },
    roles: access.roles,
  });
  const { converterFor } = admission;
  return { access, admission, settings, hasKubelets: isWholeCluster, converterFor };
}
