import type { Controller } from "@slipway/controller";

export function housekeepingControllers(): Controller[] {
  return [];
}
