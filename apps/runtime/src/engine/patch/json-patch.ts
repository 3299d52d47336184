import { getOwn, isJsonObject, type JsonObject, type JsonValue, jsonEqual } from "@slipway/core";
import { applyPatch, type Operation, Pointer } from "rfc6902";
import { ApiError, badRequest, tooLarge } from "../../cluster/api-error.js";
import { MAX_BODY_BYTES } from "../../cluster/limits.js";
import { checkLimits } from "../write/body.js";

const MAX_OPERATIONS = 10_000;

/** The library skips these steps of a path, and so would edit the wrong place. */
const SKIPPED_STEPS = new Set(["__proto__", "constructor", "prototype"]);

function rejected(why: string): ApiError {
  return new ApiError({
    code: 422,
    reason: "Invalid",
    message: `the server rejected our request due to an error in our request: ${why}`,
    details: {},
  });
}

/** RFC 6902, with the leniencies of the Go library that Kubernetes uses. Inputs are not changed. */
export function jsonPatch(target: JsonObject, patch: JsonValue): JsonValue {
  if (!Array.isArray(patch) || !patch.every(isJsonObject)) {
    throw badRequest("error decoding patch: a JSON patch must be a list of operations");
  }
  if (patch.length > MAX_OPERATIONS) {
    const limit = `The allowed maximum operations in a JSON patch is ${MAX_OPERATIONS}`;
    throw tooLarge(`${limit}, got ${patch.length}`);
  }
  // The wrapper lets an operation replace the whole document.
  const wrapper = { root: structuredClone(target) };
  let copiedBytes = 0;
  for (const operation of patch) {
    const { op, value = null } = operation;
    const to = locate(wrapper, operation.path, op === "add");
    const from = op === "copy" || op === "move" ? locate(wrapper, operation.from) : undefined;
    if (from && (op === "copy" || to.depth > from.depth)) {
      // Otherwise a few dozen operations could double the document's size or depth as many times.
      copiedBytes += JSON.stringify(from.value ?? null).length;
      if (copiedBytes > MAX_BODY_BYTES) throw rejected(`it copies over ${MAX_BODY_BYTES} bytes`);
    }
    if (op !== "test") checkLimits(from?.value ?? value, to.depth, true);

    if (op === "test") {
      if (jsonEqual(to.value ?? null, value)) continue;
      throw rejected(`testing value ${operation.path} failed`);
    }
    const isNewKey = op === "replace" && isJsonObject(to.parent);
    const step = { op: isNewKey ? "add" : op, path: to.path, from: from?.path, value };
    const [error] = applyPatch(wrapper, [step as Operation]);
    if (error) throw rejected(`cannot ${op} ${operation.path}`);
  }
  return wrapper.root;
}

type Place = { path: string; depth: number; parent: JsonValue; value: JsonValue | undefined };

/** Follows a pointer through own keys and real indexes. A negative index counts from the end. */
function locate(wrapper: JsonObject, pointer: JsonValue | undefined, isInsertion = false): Place {
  if (typeof pointer !== "string" || !/^(\/|$)/.test(pointer)) {
    throw rejected("an operation's path is missing, or does not start with /");
  }
  const steps = Pointer.fromJSON(`/root${pointer}`).tokens.slice(1);
  let parent: JsonValue = wrapper;
  let value: JsonValue | undefined = wrapper;
  for (const [index, step] of steps.entries()) {
    if (SKIPPED_STEPS.has(step)) throw rejected(`use a merge patch to reach the key ${step}`);
    if (typeof value !== "object" || value === null) throw rejected(`${pointer} does not exist`);
    parent = value;
    if (!Array.isArray(parent)) {
      value = getOwn(parent, step);
      continue;
    }
    const isLast = index === steps.length - 1;
    const end = parent.length + (isInsertion && isLast ? 1 : 0);
    if (step === "-" && isLast) {
      value = undefined;
      continue;
    }
    const position = Number(step) + (step.startsWith("-") ? end : 0);
    if (!/^-?\d+$/.test(step) || position < 0) throw rejected(`${step} is not an index`);
    steps[index] = String(position);
    value = parent[position];
  }
  return { path: new Pointer(["", ...steps]).toString(), depth: steps.length - 1, parent, value };
}
