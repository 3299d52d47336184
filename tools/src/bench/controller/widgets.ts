// The controller under test. tools/peers/controller is the same one on controller-runtime.
import { ConfigMap } from "@slipway/client/kinds";
import { type Controller, controller, defineKind } from "@slipway/controller";
import { z } from "zod";

export const Widget = defineKind({
  group: "bench.slipway.dev",
  version: "v1",
  kind: "Widget",
  spec: z.object({ text: z.string() }),
  status: z.object({ configMap: z.string() }),
});

/** Gives each Widget a ConfigMap, and says so in its status. */
export function widgetController(
  concurrency: number,
  onReconciled: (name: string) => void,
): Controller {
  return controller(Widget, {
    owns: [ConfigMap],
    concurrency,
    async reconcile({ metadata: { name }, spec }, context) {
      await context.apply(ConfigMap, { metadata: { name }, data: { text: spec.text } });
      onReconciled(name);
      const ready = { type: "Ready", status: true, reason: "Applied" };
      return { status: { configMap: name }, conditions: [ready] };
    },
  });
}
