import { createReadStream, readFileSync, statSync } from "node:fs";
import { resolve } from "node:path";
import { addAbortSignal, type Readable } from "node:stream";
import { legacyHookDecode } from "@exodus/bytes/encoding-lite.js";
import { messageOf } from "@slipway/core";
import { findFiles } from "./find-files.js";
import { type Manifest, ManifestError } from "./manifest.js";
import { type ParsedFile, parseManifests } from "./parse-manifests.js";
import { lineCounter } from "./yaml/events.js";

const MAX_FILE_BYTES = 256 * 1024 * 1024;

export type ReadOptions = Readonly<{
  /** What `-` reads. */
  stdin?: Readable;
  signal?: AbortSignal;
  onWarning?: (text: string) => void;
  /** Hears how many bytes there have been, as each file is about to be parsed. */
  onLoaded?: (totalBytes: number) => Promise<void>;
  /** Accept input with no object in it, as an export of an empty namespace is. */
  mayBeEmpty?: boolean;
}>;

/**
 * Reads files, folders and `-` whole, in order. Rejects with one `ManifestError` that lists every
 * problem, so that nothing is acted on until all of the input is sound.
 */
export async function readManifests(
  paths: readonly string[],
  options: ReadOptions = {},
): Promise<Manifest[]> {
  const { stdin = process.stdin, signal, onWarning } = options;
  const results: ParsedFile[] = [];
  const seen = new Set<string>();
  let totalBytes = 0;
  const attempt = (name: string, work: () => Promise<void>): Promise<void> =>
    work().catch((error) => {
      signal?.throwIfAborted();
      results.push(failed(`${name}: ${explain(error)}`));
    });
  const read = (name: string, load: () => Buffer | Promise<Buffer>): Promise<void> =>
    attempt(name, async () => {
      // A file named twice, as itself and through its folder, is still one file.
      if (seen.has(resolve(name))) return;
      seen.add(resolve(name));
      const bytes = await load();
      totalBytes += bytes.length;
      await options.onLoaded?.(totalBytes);
      results.push(parseBytes(bytes, name));
    });

  for (const path of paths) {
    await attempt(path, async () => {
      if (path === "-") return read("<stdin>", () => readAll(stdin, signal));
      const { files, ...notes } = await findFiles(path);
      results.push({ manifests: [], ...notes });
      for (const file of files) await read(file, () => readFile(file, signal));
    });
  }

  for (const warning of results.flatMap(({ warnings }) => warnings)) onWarning?.(warning);
  const problems = results.flatMap((result) => result.problems);
  if (problems.length > 0) throw new ManifestError(problems);
  const manifests = results.flatMap((result) => result.manifests);
  if (manifests.length > 0 || options.mayBeEmpty) return manifests;
  const names = paths.map((path) => (path === "-" ? "<stdin>" : path)).join(", ");
  throw new ManifestError([`${names}: no objects found. Manifests end in .yaml, .yml or .json`]);
}

function failed(problem: string): ParsedFile {
  return { manifests: [], problems: [problem], warnings: [] };
}

function explain(error: unknown): string {
  const isMissing = (error as NodeJS.ErrnoException).code === "ENOENT";
  return isMissing ? "no such file or folder. Check the path" : messageOf(error);
}

/** Parsing blocks far longer than reading a plain file does. A pipe may be slow, or have no end. */
function readFile(file: string, signal: AbortSignal | undefined): Buffer | Promise<Buffer> {
  const stats = statSync(file);
  const isPlain = stats.isFile() && stats.size <= MAX_FILE_BYTES;
  return isPlain ? readFileSync(file) : readAll(createReadStream(file), signal);
}

async function readAll(stream: Readable, signal: AbortSignal | undefined): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of signal ? addAbortSignal(signal, stream) : stream) {
    size += chunk.length;
    if (size > MAX_FILE_BYTES) throw new RangeError("larger than 256 MiB. Split it into files");
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

function parseBytes(bytes: Uint8Array, file: string): ParsedFile {
  const text = legacyHookDecode(bytes);
  const lineAt = lineCounter(text);
  const nul = text.indexOf("\0");
  if (nul !== -1) {
    const cause = "this has NUL bytes, as UTF-16 without a byte-order mark does";
    return failed(`${file}:${lineAt(nul)}: ${cause}. Save it as UTF-8`);
  }
  const garbled = text.indexOf("\uFFFD");
  if (garbled !== -1) {
    const advice = 'Save the file as UTF-8. If you do mean U+FFFD, write it as "\\uFFFD"';
    return failed(`${file}:${lineAt(garbled)}: this line is not valid UTF-8. ${advice}`);
  }
  return parseManifests(text, file);
}
