import type { KubeObject } from "@slipway/client";
import { CustomResourceDefinition } from "@slipway/client/kinds";
import { isJsonObject, type JsonObject, type JsonValue } from "@slipway/core";
import { ARGO_HOOK, HELM_HOOK } from "../conventions/hook-annotations.js";
import { valueAt } from "../conventions/value-at.js";
import { KUSTOMIZE_ADVICE, likelyCause } from "./hints.js";
import type { FieldPath, Manifest } from "./manifest.js";
import { type Chunk, splitDocuments } from "./split.js";
import { YamlError } from "./yaml/events.js";
import { locator } from "./yaml/locate.js";
import { readYaml, type YamlDocument, type YamlNotice } from "./yaml/read-yaml.js";

/** Each problem and warning starts with its file and line. */
export type ParsedFile = { manifests: Manifest[]; problems: string[]; warnings: string[] };

/** A hook is made anew for each run, so it alone may have a generated name. */
const HOOK_KEYS = [HELM_HOOK, ARGO_HOOK];

const NOTICES: Record<YamlNotice["type"], (text: string) => string> = {
  "duplicate-key": (key) => `the key ${JSON.stringify(key)} is repeated, and only the last counts`,
  "changed-key": (key) => `the key ${key} is read as a boolean or number. Quote it to keep it`,
  "merge-overwrites": (key) =>
    `<< overwrites the key ${JSON.stringify(key)} above it. Put << first to keep your value`,
  "rounded-integer": () =>
    "this integer is beyond 2^53 and would be rounded. Quote it if it is text",
};

/** The objects in one file's text, as kubectl would read them. */
export function parseManifests(text: string, file: string): ParsedFile {
  const result: ParsedFile = { manifests: [], problems: [], warnings: [] };
  for (const chunk of splitDocuments(text.replace(/\r\n?/g, "\n"))) {
    new ChunkParser(chunk, file, result).parse();
  }
  return result;
}

class ChunkParser {
  readonly #chunk: Chunk;
  readonly #file: string;
  readonly #result: ParsedFile;
  #locate: ReturnType<typeof locator> | undefined;

  constructor(chunk: Chunk, file: string, result: ParsedFile) {
    this.#chunk = chunk;
    this.#file = file;
    this.#result = result;
  }

  parse(): void {
    try {
      const documents = readYaml(this.#chunk.text);
      for (const [index, document] of documents.entries()) this.#document(document, index);
    } catch (error) {
      if (!(error instanceof YamlError)) throw error;
      const hint = likelyCause(this.#chunk.text, (line) => this.#inFile(line));
      this.#result.problems.push(`${this.#at(error.line)}: ${error.message}${hint}`);
    }
  }

  #document({ value, line, notices }: YamlDocument, index: number): void {
    if (value === null) return;
    const items = valueAt(value, "items");
    const objects = Array.isArray(items) ? items : [value];
    // The bounds in a CRD's schema are doubles in Kubernetes too, so rounding them loses nothing.
    const mayRound = objects.some(
      (object) => valueAt(object, "kind") === CustomResourceDefinition.kind,
    );
    for (const { type, text, line: noticeLine } of notices) {
      if (type === "rounded-integer" && mayRound) continue;
      const list = type === "rounded-integer" ? this.#result.problems : this.#result.warnings;
      list.push(`${this.#at(noticeLine)}: ${NOTICES[type](text)}`);
    }

    const lineOf = (path: FieldPath): number => {
      if (path.length === 0) return this.#inFile(line);
      this.#locate ??= locator(this.#chunk.text);
      return this.#inFile(this.#locate(index, path));
    };
    if (!isJsonObject(value) || !(Array.isArray(items) || isEmptyList(value))) {
      this.#object(value, lineOf);
      return;
    }
    for (const [position, item] of (Array.isArray(items) ? items : []).entries()) {
      this.#object(withListType(item, value), (path) => lineOf(["items", position, ...path]));
    }
  }

  #object(value: JsonValue, lineOf: Manifest["lineOf"]): void {
    const fault = faultIn(value);
    if (fault) {
      this.#result.problems.push(`${this.#file}:${lineOf(fault.path)}: ${fault.message}`);
      return;
    }
    this.#result.manifests.push({
      object: value as KubeObject,
      file: this.#file,
      get line() {
        return lineOf([]);
      },
      lineOf,
    });
  }

  #inFile(line: number): number {
    return this.#chunk.line + line - 1;
  }

  #at(line: number): string {
    return `${this.#file}:${this.#inFile(line)}`;
  }
}

function isEmptyList({ items, kind }: JsonObject): boolean {
  return items === null && typeof kind === "string" && kind.endsWith("List");
}

/** The items of a typed list, such as a `ConfigMapList`, may leave out their own type. */
function withListType(item: JsonValue, list: JsonObject): JsonValue {
  if (!isJsonObject(item) || item.kind || item.apiVersion) return item;
  const kind = typeof list.kind === "string" ? list.kind.replace(/List$/, "") : "";
  return { ...item, apiVersion: list.apiVersion ?? "", kind };
}

function faultIn(value: JsonValue): { path: FieldPath; message: string } | undefined {
  const whole = (message: string) => ({ path: [], message });
  if (Array.isArray(value)) {
    return whole("expected an object, not a list. Separate objects with --- or use kind: List");
  }
  if (!isJsonObject(value)) return whole("expected an object with apiVersion, kind and metadata");
  if (Array.isArray(value.items)) return whole("a List cannot hold a List. Move its items up");
  if (String(value.apiVersion).startsWith("kustomize.config.k8s.io/")) {
    return whole(`this is a kustomization, not an object. ${KUSTOMIZE_ADVICE}`);
  }
  const isGenerated =
    valueAt(value, "metadata", "generateName") && !valueAt(value, "metadata", "name");
  const isHook = HOOK_KEYS.some((key) => valueAt(value, "metadata", "annotations", key));
  if (isGenerated && !isHook) {
    const message = "generateName cannot be applied, since no later run could find the object";
    return { path: ["metadata", "generateName"], message: `${message}. Set metadata.name` };
  }
  const name = ["metadata", isGenerated ? "generateName" : "name"];
  for (const path of [["apiVersion"], ["kind"], name, ["metadata", "namespace"]]) {
    const field = valueAt(value, ...path) ?? "";
    if (typeof field !== "string") {
      return { path, message: `${path.join(".")} must be a string. Put it in quotes` };
    }
    if (field === "" && path[1] !== "namespace") {
      return { path, message: `${path.join(".")} is missing. Every object needs one` };
    }
  }
  return undefined;
}
