// smd-merge: what is made from a literal is a `JsonObject`, however unlike the items of its lists are.
import type { JsonObject } from "@slipway/core";
import { apply, update } from "@slipway/smd-merge/kubernetes";
import { builtinSchemas as schemas } from "@slipway/smd-merge/kubernetes/builtin";

export function addPort(): JsonObject {
  const head = { apiVersion: "v1", kind: "Service" };
  const options = { schemas, manager: "editor" };
  const live: JsonObject = apply(
    undefined,
    { ...head, spec: { ports: [{ port: 80, name: "web" }, { port: 81 }] } },
    options,
  );
  return update(
    live,
    { ...live, spec: { ports: [{ port: 80, name: "web" }, { port: 81 }, { port: 82 }] } },
    options,
  );
}
