import { readFile } from "node:fs/promises";
import { legacyHookDecode } from "@exodus/bytes/encoding-lite.js";
import { isJsonObject, type JsonObject, messageOf } from "@slipway/core";
import { loadAll, YAMLException } from "js-yaml";
import { ConnectionError } from "../connection.js";

/** A cluster, user or context. Paths in it are relative to its file. */
export type Entry = Readonly<{ file: string; name: string; fields: JsonObject }>;

export type Kubeconfig = Readonly<{
  currentContext: string;
  cluster: Map<string, Entry>;
  user: Map<string, Entry>;
  context: Map<string, Entry>;
}>;

export function invalidKubeconfig(message: string): ConnectionError {
  return new ConnectionError("INVALID_KUBECONFIG", message);
}

/** Merges as kubectl does: the first file to define a name wins, and missing files are skipped. */
export async function readKubeconfigs(
  files: readonly string[],
  text?: string,
): Promise<Kubeconfig> {
  const merged = { currentContext: "", cluster: new Map(), user: new Map(), context: new Map() };
  let isFound = false;
  for (const file of files) {
    const config = await readOne(file, text);
    if (!config) continue;
    isFound = true;
    merged.currentContext ||= String(config["current-context"] ?? "");
    for (const section of ["cluster", "user", "context"] as const) {
      const items = config[`${section}s`] ?? [];
      if (!Array.isArray(items)) throw invalidKubeconfig(`${file}: ${section}s must be a list.`);
      for (const item of items.filter(isJsonObject)) {
        const name = String(item.name);
        const fields = isJsonObject(item[section]) ? item[section] : {};
        if (!merged[section].has(name)) merged[section].set(name, { file, name, fields });
      }
    }
  }
  if (isFound) return merged;
  throw invalidKubeconfig(`There is no kubeconfig at ${files.join(" or ")}. Check the path.`);
}

async function readOne(file: string, text?: string): Promise<JsonObject | undefined> {
  let config: unknown;
  try {
    [config] = loadAll(text ?? legacyHookDecode(await readFile(file)), { json: true });
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "ENOENT") return undefined;
    // The parser's whole message quotes the text, which holds credentials.
    const isSyntax = error instanceof YAMLException;
    const place = isSyntax ? `${file}:${(error.mark?.line ?? 0) + 1}` : file;
    throw invalidKubeconfig(`${place}: ${isSyntax ? error.reason : messageOf(error)}`);
  }
  config ??= {};
  if (isJsonObject(config)) return config;
  throw invalidKubeconfig(`${file}: this is not a kubeconfig. Check the path.`);
}
