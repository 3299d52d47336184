import { AdmissionChain, type AdmissionOptions } from "../admission/admission-chain.js";
import { AccessControl } from "../auth/access-control.js";
import type { Engine } from "../engine/engine.js";
import type { Hooks } from "../engine/hooks.js";

export function createHooks(engine: Engine, options: AdmissionOptions): Hooks {
  const admission = new AdmissionChain(engine, options);
  const access = new AccessControl(engine.state, engine.clock);
  const hasKubelets = options.isWholeCluster === true;
  return { access, admission, hasKubelets, converterFor: admission.converterFor };
}
