import { ApiError } from "@slipway/client";
import { getOwn, isJsonObject, type JsonObject, type JsonValue, setOwn } from "@slipway/core";
import { badRequest } from "../../../conventions/api-errors.js";
import type { PatchRules } from "../../../kinds/kind.js";
import { type Identify, identifier, inOrder } from "./list-order.js";

const PATCH = "$patch";
const RETAIN_KEYS = "$retainKeys";
const SET_ORDER = "$setElementOrder/";
const DELETE_FROM = "$deleteFromPrimitiveList/";

type Rules = PatchRules | undefined;

/** Kubernetes answers most faults in a strategic patch with a bare 500. */
function malformed(message: string): ApiError {
  return new ApiError({ code: 500, message });
}

function isDirective(key: string): boolean {
  return key === RETAIN_KEYS || key.startsWith(SET_ORDER) || key.startsWith(DELETE_FROM);
}

/** Kubernetes' strategic merge patch. Neither input is changed. */
export function strategicPatch(target: JsonObject, patch: JsonObject, rules: Rules): JsonObject {
  if (Object.hasOwn(patch, PATCH)) {
    const { [PATCH]: directive, ...content } = patch;
    if (directive === "replace") return content;
    if (directive === "delete") return {};
    throw malformed(`unknown patch type: ${JSON.stringify(directive)}`);
  }
  const merged = retained(target, patch);
  for (const [key, value] of Object.entries(patch)) {
    if (isDirective(key)) continue;
    const result = mergeValue(getOwn(merged, key), value, rules?.field(key));
    if (result === undefined) delete merged[key];
    else setOwn(merged, key, result);
  }
  for (const [key, items] of Object.entries(patch)) {
    if (key === RETAIN_KEYS || !isDirective(key)) continue;
    if (!Array.isArray(items)) throw badRequest(`invalid patch format of ${key}`);
    const field = key.slice(key.indexOf("/") + 1);
    const list = getOwn(merged, field);
    if (!Array.isArray(list)) continue;
    const identify = identifierFor(rules?.field(field));
    if (key.startsWith(DELETE_FROM)) {
      setOwn(merged, field, without(list, items, identify));
      continue;
    }
    checkOrder(getOwn(patch, field), items, identify);
    const live = getOwn(target, field);
    setOwn(merged, field, inOrder(list, items, Array.isArray(live) ? live : [], identify));
  }
  return merged;
}

function retained(target: JsonObject, patch: JsonObject): JsonObject {
  const keys = getOwn(patch, RETAIN_KEYS);
  if (keys === undefined) return { ...target };
  if (!Array.isArray(keys)) throw badRequest("invalid patch format of retainKeys");
  const kept = new Set(keys);
  for (const [key, value] of Object.entries(patch)) {
    if (value === null || isDirective(key) || kept.has(key)) continue;
    throw badRequest("invalid patch format of retainKeys");
  }
  return Object.fromEntries(Object.entries(target).filter(([key]) => kept.has(key)));
}

/** Undefined removes the field. */
function mergeValue(
  target: JsonValue | undefined,
  patch: JsonValue,
  rules: Rules,
): JsonValue | undefined {
  if (patch === null) return undefined;
  if (isJsonObject(patch) && isJsonObject(target)) return strategicPatch(target, patch, rules);
  if (Array.isArray(patch) && Array.isArray(target)) {
    return rules?.merges ? mergeList(target, patch, rules) : patch;
  }
  return asNewValue(patch);
}

/** With nothing to merge into, nulls mean nothing, and nor does a map that has a `$patch`. */
function asNewValue(patch: JsonValue): JsonValue | undefined {
  if (Array.isArray(patch)) return patch.map(asNewValue).filter((item) => item !== undefined);
  if (!isJsonObject(patch)) return patch;
  if (Object.hasOwn(patch, PATCH)) return undefined;
  const map: JsonObject = {};
  for (const [key, value] of Object.entries(patch)) {
    const item = value === null ? undefined : asNewValue(value);
    if (item !== undefined) setOwn(map, key, item);
  }
  return map;
}

function mergeList(target: JsonValue[], patch: JsonValue[], rules: PatchRules): JsonValue[] {
  const identify = identifierFor(rules);
  const directiveOf = (item: JsonValue) => (isJsonObject(item) ? getOwn(item, PATCH) : undefined);
  const items = patch.filter((item) => directiveOf(item) === undefined);
  const deletions = patch.filter((item) => directiveOf(item) === "delete");
  if (patch.some((item) => directiveOf(item) === "replace")) return items;
  if (items.length + deletions.length < patch.length) {
    throw malformed("a list item's $patch must be delete or replace");
  }

  const merged = without(target, deletions, identify);
  // A live list may repeat a key, as ports that differ only in protocol do. The first one is meant.
  const positions = new Map(
    merged.map((item, index) => [identify(item), index] as const).reverse(),
  );
  for (const item of items) {
    const position = positions.get(identify(item)) ?? merged.length;
    positions.set(identify(item), position);
    const live = merged[position];
    const isMergeable = isJsonObject(live) && isJsonObject(item);
    merged[position] = isMergeable ? strategicPatch(live, item, rules) : item;
  }
  return inOrder(merged, items, without(target, deletions, identify), identify);
}

function without(list: JsonValue[], unwanted: JsonValue[], identify: Identify): JsonValue[] {
  const identities = new Set(unwanted.map(identify));
  return list.filter((item) => !identities.has(identify(item)));
}

function checkOrder(patch: JsonValue | undefined, order: JsonValue[], identify: Identify): void {
  if (!Array.isArray(patch) || order.length === 0) return;
  const identities = order.map(identify);
  let next = 0;
  for (const item of patch) {
    if (isJsonObject(item) && Object.hasOwn(item, PATCH)) continue;
    next = identities.indexOf(identify(item), next) + 1;
    if (next === 0) throw malformed("The order in patch list doesn't match setElementOrder list");
  }
}

function identifierFor(rules: Rules): Identify {
  return identifier(rules?.mergeKey, () => {
    throw malformed(`a list item does not contain declared merge key: ${rules?.mergeKey}`);
  });
}
