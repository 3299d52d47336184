import { readdir, stat } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { HELM_ADVICE, KUSTOMIZE_ADVICE } from "./hints.js";

type FoundFiles = { files: string[]; problems: string[]; warnings: string[] };

const MANIFEST_NAME = /\.(yaml|yml|json)$/;
const KUSTOMIZATION_NAME = /^(kustomization\.ya?ml|Kustomization)$/;

/** The manifest files that a path stands for, in kubectl's order. Throws what the file system does. */
export async function findFiles(path: string): Promise<FoundFiles> {
  const found: FoundFiles = { files: [], problems: [], warnings: [] };
  if ((await stat(path)).isDirectory()) await walk(path, found);
  else if (!refuseSource(path, found)) found.files.push(path);
  return found;
}

/** Whether the file is another tool's input rather than a manifest. */
function refuseSource(path: string, found: FoundFiles): boolean {
  const name = basename(path);
  const isChart = name === "Chart.yaml";
  if (!isChart && !KUSTOMIZATION_NAME.test(name)) return false;
  const advice = (isChart ? HELM_ADVICE : KUSTOMIZE_ADVICE).replace("FOLDER", () => dirname(path));
  found.problems.push(`${path}: this is a ${isChart ? "Helm chart" : "kustomization"}. ${advice}`);
  return true;
}

async function walk(folder: string, found: FoundFiles): Promise<void> {
  const entries = await readdir(folder, { withFileTypes: true });
  entries.sort((a, b) => Buffer.compare(Buffer.from(a.name), Buffer.from(b.name)));
  // The other files of a chart or kustomization would only add errors of their own.
  if (entries.some(({ name }) => refuseSource(join(folder, name), found))) return;
  for (const entry of entries) {
    const { name } = entry;
    const path = join(folder, name);
    // macOS and Emacs leave these beside the real file, with the same ending.
    if (/^\.[_#]/.test(name)) continue;
    if (entry.isDirectory()) {
      if (!name.startsWith(".")) await walk(path, found);
    } else if (entry.isSymbolicLink() && (await isFolder(path))) {
      if (name.startsWith(".")) continue;
      found.warnings.push(
        `${path}: skipped, since it links to a folder. Name it with -f to read it`,
      );
    } else if (MANIFEST_NAME.test(name)) {
      found.files.push(path);
    } else if (MANIFEST_NAME.test(name.toLowerCase())) {
      found.warnings.push(`${path}: skipped, since its ending is not in lower case`);
    }
  }
}

function isFolder(path: string): Promise<boolean> {
  return stat(path).then(
    (target) => target.isDirectory(),
    () => false,
  );
}
