import { ConfigMap } from "@slipway/client/kinds";
import { controller, defineKind } from "@slipway/controller";
import { onTestFinished } from "vitest";
import { z } from "zod";
import { startControlPlane } from "../../dist/index.js";

export const Widget = defineKind({
  group: "example.com",
  version: "v1",
  kind: "Widget",
  spec: z.object({ colour: z.string().default("red") }),
  status: z.object({ note: z.string() }),
});

export const named = (name, rest) => ({ metadata: { name }, ...rest });

/** Gives each Widget a ConfigMap with its colour. */
export const painter = (options) =>
  controller(Widget, {
    owns: [ConfigMap],
    async reconcile({ metadata, spec }, context) {
      await context.apply(ConfigMap, named(metadata.name, { data: { colour: spec.colour } }));
      return { status: { note: spec.colour } };
    },
    ...options,
  });

/** A control plane on virtual time for the current test, whose controllers' errors are kept. */
export async function planeWith(controllers, options) {
  const errors = [];
  const log = ({ level, msg }) => level === "error" && errors.push(msg);
  const plane = await startControlPlane({ virtualTime: true, controllers, log, ...options });
  onTestFinished(() => plane.stop());
  return Object.assign(plane, { errors });
}
