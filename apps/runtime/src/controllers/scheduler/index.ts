import type { Controller } from "@slipway/controller";

export function schedulerControllers(): Controller[] {
  return [];
}
