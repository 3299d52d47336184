import { isJsonObject, type JsonObject, type JsonValue } from "@slipway/core";
import { dig } from "../json.js";
import type { Reply, Step } from "./scenario.js";

const UID = /[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}/g;
const TIME = /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ$/;
const GENERATED_SUFFIX_LENGTH = 5;

/** The parts of a reply that are compared besides its status code. */
export function essentials({ code, body, warnings }: Reply, { wording }: Step): JsonObject {
  if (code < 400) return { body, ...(warnings.length > 0 && { warnings: warnings.toSorted() }) };
  const causes = (dig(body, "details.causes") ?? []) as Partial<Record<string, string>>[];
  const summaries = causes.map(({ field = "", reason = "", message = "" }) => {
    const [, manager, subresource] =
      /^conflict with "(.*?)"(?: with subresource "(.*?)")?/.exec(message) ?? [];
    return JSON.stringify({ field, reason, manager, subresource });
  });
  // Kubernetes validates metadata more than once, and repeats the causes that it finds.
  const distinct = [...new Set(summaries)].sort().map((summary) => JSON.parse(summary));
  const message = wording && { message: dig(body, "message") ?? body };
  return { reason: dig(body, "reason") ?? "", causes: distinct, ...message };
}

/** Swaps what the server chose for placeholders, numbered in order of first sight. */
export class Normaliser {
  readonly #variables: Readonly<Record<string, string>>;
  /** The scenario's own text. What occurs in it was not the server's choice. */
  readonly #written: string;
  readonly #isSchema: boolean;
  readonly #seen = new Map<string, JsonValue[]>();

  constructor(variables: { group: string; ns: string }, steps: readonly Step[]) {
    // The group contains the namespace, so it is replaced first.
    this.#variables = { group: variables.group, ns: variables.ns };
    this.#written = JSON.stringify(steps, (key, value) => (key === "expect" ? undefined : value));
    this.#isSchema = steps.some(({ path }) => path?.startsWith("/openapi/"));
  }

  normalise(value: JsonValue, key = "", parent: JsonObject = {}): JsonValue {
    if (Array.isArray(value)) {
      const items = key === "managedFields" ? value.toSorted(byManager) : value;
      return items.map((item) => this.normalise(item, key));
    }
    if (isJsonObject(value)) return this.#object(value, key);
    if (/^(nodePort|healthCheckNodePort)$/.test(key) && typeof value === "number" && value > 0) {
      return this.#alias("port", value);
    }
    return typeof value === "string" && value !== "" ? this.#field(value, key, parent) : value;
  }

  #object(object: JsonObject, key: string): JsonObject {
    const { generateName, name } = object;
    if (key === "metadata" && generateName && name && !this.#written.includes(`"${name}"`)) {
      this.#alias("name", name);
    }
    const fields = Object.keys(object).sort();
    // Kubernetes' prose, in columns and schemas, is not served.
    const isProse = key === "columnDefinitions" || this.#isSchema;
    const kept = fields.filter((field) => !isProse || field !== "description");
    return Object.fromEntries(
      kept.map((field) => [
        this.#text(field),
        // These times are keyed by the names of Pods.
        this.normalise(object[field] ?? null, key === "disruptedPods" ? key : field, object),
      ]),
    );
  }

  #field(value: string, key: string, { uid }: JsonObject): string {
    if (key === "resourceVersion") return uid ? this.#alias("rv", value, String(uid)) : "<rv>";
    if (key === "continue") return "<continue>";
    if (key === "storageVersionHash") return "<hash>";
    if (key === "cells" && /^\d+s$/.test(value)) return "<age>";
    if (/^clusterIPs?$/.test(key) && /^\d+(\.\d+){3}$/.test(value)) return this.#alias("ip", value);
    if (
      /^(time|.+Timestamp|last(Transition|Update)Time|disruptedPods)$/.test(key) &&
      TIME.test(value)
    ) {
      return this.#written.includes(value) ? value : "<time>";
    }
    return this.#text(value);
  }

  #text(value: string): string {
    let text = value;
    for (const name of (this.#seen.get("name") ?? []).map(String)) {
      const placeholder = name.slice(0, -GENERATED_SUFFIX_LENGTH) + this.#alias("name", name);
      text = text.replaceAll(name, placeholder);
    }
    text = text.replace(UID, (uid) =>
      this.#written.includes(uid) ? uid : this.#alias("uid", uid),
    );
    for (const [variable, content] of Object.entries(this.#variables)) {
      text = text.replaceAll(content, () => `\${${variable}}`);
    }
    return text;
  }

  #alias(label: string, value: JsonValue, family = label): string {
    const values = this.#seen.get(family) ?? [];
    this.#seen.set(family, values);
    if (!values.includes(value)) values.push(value);
    return `<${label}-${values.indexOf(value) + 1}>`;
  }
}

function byManager(a: JsonValue, b: JsonValue): number {
  const fields = ["manager", "operation", "subresource", "apiVersion"];
  const [first = "", second = ""] = [a, b].map((entry) =>
    fields.map((it) => dig(entry, it)).join(" "),
  );
  return Number(first > second) - Number(first < second);
}
