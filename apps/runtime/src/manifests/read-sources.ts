import { fileURLToPath } from "node:url";
import { type Manifest, ManifestError } from "./manifest.js";
import { parseManifests } from "./parse-manifests.js";
import { type ReadOptions, readManifests } from "./read-manifests.js";

/** Reads what a program hands over: paths, file URLs, and objects that it has in memory. */
export async function readSources(
  sources: readonly (string | URL | object)[],
  options: ReadOptions,
): Promise<Manifest[]> {
  const paths: string[] = [];
  const manifests: Manifest[] = [];
  for (const [index, source] of sources.entries()) {
    if (typeof source === "string" && source.includes("\n")) {
      throw new ManifestError([
        `manifests[${index}]: this is text. Give a path, or a parsed object`,
      ]);
    }
    if (typeof source === "string") paths.push(source);
    else if (source instanceof URL) paths.push(fileURLToPath(source));
    else manifests.push(...fromObject(source, `manifests[${index}]`));
  }
  return paths.length === 0 ? manifests : [...(await readManifests(paths, options)), ...manifests];
}

function fromObject(object: object, name: string): Manifest[] {
  const { manifests, problems } = parseManifests(JSON.stringify(object ?? null), name);
  if (problems.length > 0) throw new ManifestError(problems);
  return manifests;
}
