import { AccessControl } from "../auth/access-control.js";
import type { Engine } from "../engine/engine.js";
import type { Hooks } from "../engine/hooks.js";

export function createHooks(engine: Engine): Hooks {
  return {
    access: new AccessControl(engine.state, engine.clock),
    admission: {
      callsOut: () => false,
      review: () => undefined,
      checkCommit() {},
      committing: () => undefined,
    },
    converterFor: () => undefined,
  };
}
