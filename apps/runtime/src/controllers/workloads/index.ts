import type { Controller } from "@slipway/controller";

export function workloadControllers(): Controller[] {
  return [];
}
