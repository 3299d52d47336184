// Libraries for RFC 6902 skip path steps such as `constructor`, which are ordinary keys here, and
// lack the leniencies of the Go library that Kubernetes uses.

import { ApiError } from "@slipway/client";
import {
  getOwn,
  isJsonObject,
  type JsonObject,
  type JsonValue,
  jsonEqual,
  setOwn,
} from "@slipway/core";
import { badRequest, tooLarge } from "../../../conventions/api-errors.js";
import { MAX_BODY_BYTES } from "../../../conventions/limits.js";
import { checkLimits } from "../../body/check-limits.js";

const MAX_OPERATIONS = 10_000;

/** Where a pointer leads. The container exists, though the entry may not. */
type Place = Readonly<{ container: JsonObject | JsonValue[]; step: string; depth: number }>;

/** Kubernetes gives no more detail than this, whichever operation failed. */
function rejected(): ApiError {
  const message = "the server rejected our request due to an error in our request";
  return new ApiError({ code: 422, reason: "Invalid", message, details: {} });
}

/** Applies a JSON patch as Kubernetes does. Neither input is changed. */
export function jsonPatch(target: JsonObject, patch: JsonValue): JsonValue {
  if (!Array.isArray(patch) || !patch.every(isJsonObject)) {
    throw badRequest("error decoding patch: a JSON patch must be a list of operations");
  }
  if (patch.length > MAX_OPERATIONS) {
    const limit = `The allowed maximum operations in a JSON patch is ${MAX_OPERATIONS}`;
    throw tooLarge(`${limit}, got ${patch.length}`);
  }
  // The wrapper lets an operation replace the whole document.
  const wrapper: JsonObject = { "": structuredClone(target) };
  let copiedBytes = 0;

  /** Unchecked, a few dozen operations could double the document's size or depth as many times. */
  function copyTo(place: Place, value: JsonValue): JsonValue {
    checkLimits(value, place.depth, true);
    const text = JSON.stringify(value);
    copiedBytes += text.length;
    if (copiedBytes <= 2 * MAX_BODY_BYTES) return JSON.parse(text);
    throw tooLarge(`a JSON patch may add, copy and move at most ${2 * MAX_BODY_BYTES} bytes`);
  }

  for (const { op, path, from, value = null } of patch) {
    let source = value;
    if (op === "copy") source = read(locate(wrapper, from)) ?? null;
    if (op === "move") source = remove(locate(wrapper, from));
    const place = locate(wrapper, path);
    if (op === "remove" && path === "") throw rejected();
    if (op === "add" || op === "copy" || op === "move") insert(place, copyTo(place, source));
    else if (op === "replace") replace(place, copyTo(place, source));
    else if (op === "remove") remove(place);
    else if (op !== "test" || !jsonEqual(read(place) ?? null, value)) throw rejected();
  }
  return wrapper[""] ?? null;
}

function locate(wrapper: JsonObject, pointer: JsonValue | undefined): Place {
  if (typeof pointer !== "string" || !/^(\/|$)/.test(pointer)) throw rejected();
  let place: Place = { container: wrapper, step: "", depth: 0 };
  for (const escaped of pointer.split("/").slice(1)) {
    const container = read(place);
    if (typeof container !== "object" || container === null) throw rejected();
    const step = escaped.replaceAll("~1", "/").replaceAll("~0", "~");
    place = { container, step, depth: place.depth + 1 };
  }
  return place;
}

/** An index below `bound`. A negative one counts back from it. */
function indexOf(step: string, bound: number): number {
  const index = Number(step) < 0 ? Number(step) + bound : Number(step);
  if (!/^[-+]?\d+$/.test(step) || index < 0 || index >= bound) throw rejected();
  return index;
}

function read({ container, step }: Place): JsonValue | undefined {
  if (!Array.isArray(container)) return getOwn(container, step);
  return container[indexOf(step, container.length)];
}

function insert({ container, step }: Place, value: JsonValue): void {
  if (!Array.isArray(container)) setOwn(container, step, value);
  else if (step === "-") container.push(value);
  else container.splice(indexOf(step, container.length + 1), 0, value);
}

/** A map's key need not be there already. */
function replace({ container, step }: Place, value: JsonValue): void {
  if (Array.isArray(container)) container[indexOf(step, container.length)] = value;
  else setOwn(container, step, value);
}

function remove(place: Place): JsonValue {
  const { container, step } = place;
  const value = read(place);
  if (value === undefined) throw rejected();
  if (Array.isArray(container)) container.splice(indexOf(step, container.length), 1);
  else delete container[step];
  return value;
}
