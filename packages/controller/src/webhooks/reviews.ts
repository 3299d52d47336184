// The answers to the API server's reviews, with no HTTP in them.
import { type Cluster, type KubeObject, splitApiVersion } from "@slipway/client";
import { messageOf } from "@slipway/core";
import { FinalError } from "../errors.js";
import type { Converter } from "../kinds/definition.js";
import type { Logger } from "../log.js";
import { copyOf, objectKey } from "../resources.js";
import type { Admission, AdmissionContext, Operation, Problem } from "./admission.js";
import { patchBetween } from "./json-patch.js";

type AdmissionRequest = Readonly<{
  operation: Operation;
  namespace?: string;
  object?: KubeObject | null;
  oldObject?: KubeObject | null;
  userInfo?: Readonly<{ username?: string; groups?: string[] }>;
  dryRun?: boolean;
}>;

type ConversionRequest = Readonly<{ desiredAPIVersion: string; objects: KubeObject[] }>;

export type Surroundings = Readonly<{ cluster: Cluster; signal: AbortSignal; log: Logger }>;

type Judge = (object: KubeObject, context: AdmissionContext<KubeObject>) => Promise<object>;

export function mutate({ hooks }: Admission): Judge {
  return async (object, context) => {
    const draft = copyOf(object);
    const returned = await hooks.default?.(draft, context);
    // An arrow function that assigns a field returns that field's value by accident.
    const defaulted = returned?.kind === object.kind && returned.metadata ? returned : draft;
    const patch = patchBetween(object, copyOf(defaulted));
    if (patch.length === 0) return { allowed: true };
    const encoded = Buffer.from(JSON.stringify(patch)).toString("base64");
    return { allowed: true, patchType: "JSONPatch", patch: encoded };
  };
}

export function validate({ hooks, kind }: Admission): Judge {
  return async (object, context) => {
    const returned: unknown = await hooks.validate?.(object, context);
    if (typeof returned === "boolean") {
      throw new TypeError('"validate" must return problems or nothing, not true or false.');
    }
    const problems = [returned ?? []].flat() as Problem[];
    if (problems.length === 0) return { allowed: true };
    const causes = problems.map((problem) => ({
      reason: "FieldValueInvalid",
      ...(typeof problem === "string" ? { field: undefined, message: problem } : problem),
    }));
    const lines = causes.map(({ field, message }) => (field ? `${field}: ${message}` : message));
    // kubectl shows the causes in place of the message, each after its field.
    const details = causes.every(({ field }) => field)
      ? { name: object.metadata.name, group: kind.group, kind: kind.kind, causes }
      : undefined;
    return {
      allowed: false,
      status: { code: 422, reason: "Invalid", message: lines.join("; "), details },
    };
  };
}

/** A hook that throws has refused the request, whatever the failure policy. */
export async function answerAdmission(
  judge: Judge,
  request: AdmissionRequest,
  surroundings: Surroundings,
) {
  const { cluster, signal, log } = surroundings;
  const { operation, oldObject, userInfo, dryRun = false } = request;
  const warnings: string[] = [];
  const context: AdmissionContext<KubeObject> = {
    operation,
    old: oldObject ?? undefined,
    user: { username: userInfo?.username ?? "", groups: userInfo?.groups ?? [] },
    dryRun,
    cluster,
    signal,
    warn: (text) => void warnings.push(text),
  };
  try {
    const object = request.object ?? oldObject;
    if (!object) throw new FinalError("The review has no object.");
    return { ...(await judge(object, context)), warnings };
  } catch (error) {
    if (!(error instanceof FinalError)) {
      log.warn(`Refused a request: ${messageOf(error)}`, { error });
    }
    const status = { code: 403, reason: "Forbidden", message: messageOf(error) };
    return { allowed: false, status, warnings };
  }
}

export async function convert(converter: Converter, request: ConversionRequest, log: Logger) {
  const { version } = splitApiVersion(request.desiredAPIVersion);
  const convertedObjects: KubeObject[] = [];
  for (const object of request.objects) {
    try {
      convertedObjects.push(await converter(object, version));
    } catch (error) {
      const message = `Cannot convert ${objectKey(object)} to ${version}: ${messageOf(error)}`;
      log.error(message, { error });
      return { result: { status: "Failure", message } };
    }
  }
  return { result: { status: "Success" }, convertedObjects };
}
