import { readFile } from "node:fs/promises";
import { homedir } from "node:os";
import { delimiter, join } from "node:path";
import { legacyHookDecode } from "@exodus/bytes/encoding-lite.js";
import { isJsonObject, type JsonValue, messageOf } from "@slipway/core";
import { YAMLException } from "js-yaml";
import { invalidKubeconfig } from "../connection.js";
import { Section } from "./section.js";
import { parseYaml } from "./yaml.js";

const ENTRY_TYPES = ["cluster", "user", "context"] as const;

export type EntryType = (typeof ENTRY_TYPES)[number];

export type Kubeconfig = Readonly<{
  /** Where it came from, for messages. */
  source: string;
  currentContext: string;
  entries: Record<EntryType, Map<string, Section>>;
}>;

/** Reads a path or a text. Without one: the files in `KUBECONFIG`, or else `~/.kube/config`. */
export async function readKubeconfig(given: string | undefined): Promise<Kubeconfig> {
  if (given !== undefined && /\n|^\s*\{/.test(given)) {
    const source = "The given kubeconfig";
    return merge(source.toLowerCase(), [parse(source, given)]);
  }
  const listed = (process.env.KUBECONFIG ?? "").split(delimiter).filter(Boolean);
  const usual = listed.length > 0 ? listed : [join(homedir(), ".kube", "config")];
  const paths = given === undefined ? usual : [given];
  const files = (await Promise.all(paths.map(readIfPresent))).filter((file) => file !== undefined);
  if (files.length > 0) return merge(paths.join(", "), files);
  throw invalidKubeconfig(`There is no kubeconfig at ${paths.join(" or ")}. Check the path.`);
}

/** As kubectl does: the first file to define a name wins, and no file may define one twice. */
function merge(source: string, files: readonly Section[]): Kubeconfig {
  const entries: Kubeconfig["entries"] = {
    cluster: new Map(),
    user: new Map(),
    context: new Map(),
  };
  for (const file of files.toReversed()) {
    for (const type of ENTRY_TYPES) {
      for (const [name, entry] of entriesOf(file, type)) entries[type].set(name, entry);
    }
  }
  const currentContext = files.map((file) => file.text("current-context")).find(Boolean) ?? "";
  return { source, currentContext, entries };
}

function entriesOf(file: Section, type: EntryType): Map<string, Section> {
  const entries = new Map<string, Section>();
  for (const item of file.sections(`${type}s`)) {
    const name = item.text("name") ?? "";
    if (entries.has(name)) throw file.invalid(`has two ${type}s named "${name}". Remove one.`);
    entries.set(name, item.section(type, `the ${type} "${name}"`) ?? item);
  }
  return entries;
}

async function readIfPresent(path: string): Promise<Section | undefined> {
  const bytes = await readFile(path).catch((error) => {
    if (error.code !== "ENOENT") throw invalidKubeconfig(`${path}: ${messageOf(error)}`);
  });
  return bytes ? parse(path, legacyHookDecode(bytes)) : undefined;
}

function parse(file: string, text: string): Section {
  let config: JsonValue;
  try {
    config = parseYaml(text) ?? {};
  } catch (error) {
    if (!(error instanceof YAMLException)) throw error;
    // The parser's whole message quotes the text, which holds credentials.
    throw invalidKubeconfig(`${file}:${(error.mark?.line ?? 0) + 1}: ${error.reason}`);
  }
  if (isJsonObject(config) && (config.kind || "Config") === "Config") {
    return new Section(file, "it", config);
  }
  throw invalidKubeconfig(`${file}: this is not a kubeconfig. Check the path.`);
}
