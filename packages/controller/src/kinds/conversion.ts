import { type KubeObject, splitApiVersion } from "@slipway/client";
import type { JsonObject } from "@slipway/core";
import { copyOf } from "../resources.js";
import { completed } from "./defaults.js";
import type { Converter } from "./definition.js";
import type { OpenApiSchema } from "./openapi.js";

type Converted = Readonly<{
  spec: unknown;
  status?: unknown;
  annotations?: Readonly<Record<string, string | undefined>> | undefined;
}>;

type Step = (object: KubeObject) => Converted | Promise<Converted>;

export type Steps = Readonly<{ up: Step; down: Step }>;

type Version = Readonly<{ name: string; schema: OpenApiSchema }>;

/** Goes by way of the current version, so each older one needs two functions and no more. */
export function converter(current: Version, older: readonly (Version & Steps)[]): Converter {
  function find(name: string): Version & Steps {
    const version = older.find((it) => it.name === name);
    if (!version) throw new Error(`${name} is not a version of this kind`);
    return version;
  }

  return async (object, to) => {
    const { group, version: from } = splitApiVersion(object.apiVersion);
    if (from === to) return object;
    const old = from === current.name ? undefined : find(from);
    const upgraded = old ? await take(old.up, object, old, `${group}/${current.name}`) : object;
    return to === current.name
      ? upgraded
      : take(find(to).down, upgraded, current, `${group}/${to}`);
  };
}

async function take(
  step: Step,
  object: KubeObject,
  from: Version,
  apiVersion: string,
): Promise<KubeObject> {
  // To track field owners, the server also converts objects that are empty or only partly there.
  const { spec, status, annotations } = await step(
    completed(copyOf(object), from.schema) as KubeObject,
  );
  const { observedGeneration, conditions } = (object.status ?? {}) as JsonObject;
  const converted = {
    ...object,
    apiVersion,
    metadata: {
      ...object.metadata,
      ...(annotations && { annotations: { ...object.metadata.annotations, ...annotations } }),
    },
    spec: object.spec && spec,
    status:
      object.status && (status ? { ...status, observedGeneration, conditions } : object.status),
  };
  return copyOf(converted) as KubeObject;
}
