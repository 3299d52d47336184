import { createHash, randomUUID } from "node:crypto";
import { constants } from "node:fs";
import { access, mkdir, realpath, rename, stat, symlink, writeFile } from "node:fs/promises";
import { homedir } from "node:os";
import { delimiter, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { messageOf, SlipwayError } from "@slipway/core";
import { API_SERVER_FLAGS, ETCD_FLAGS } from "./flag-tables.js";
import type { FlagTable } from "./flags.js";

const PROGRAMS = {
  etcd: { flags: ETCD_FLAGS, version: "etcd Version: 3.6.0+slipway" },
  "kube-apiserver": { flags: API_SERVER_FLAGS, version: "Kubernetes v1.34.3+slipway" },
};

const quote = (text: string): string => `'${text.replaceAll("'", "'\\''")}'`;

/** envtest runs each program with `--help` at every start, so the shell answers that itself. */
function scriptOf(name: string, flags: FlagTable<string>, version: string): string {
  const program = fileURLToPath(new URL(`./${name}-bin.js`, import.meta.url));
  const help = [
    `Slipway, in place of ${name}. It honours:`,
    ...flags.honoured.map((it) => `  --${it}`),
  ];
  return `#!/bin/sh
# Written by slipway envtest.
for word in "$@"; do
  case $word in
    -h | --help) echo ${quote(help.join("\n"))}; exit ;;
    --version) echo ${quote(version)}; exit ;;
  esac
done
# These are meant for the user's own programs, and slow every start.
unset NODE_OPTIONS NODE_EXTRA_CA_CERTS
exec ${quote(process.execPath)} ${quote(program)} "$@"
`;
}

/** Writes the launchers, and gives their folder. It is named after its contents, so callers can share it. */
export async function writeLaunchers(env: NodeJS.ProcessEnv): Promise<string> {
  const scripts = Object.entries(PROGRAMS).map(
    ([name, { flags, version }]) => [name, scriptOf(name, flags, version)] as const,
  );
  const kubectl = await findProgram("kubectl", env.PATH ?? "");
  const digest = createHash("sha256")
    .update(JSON.stringify([scripts, kubectl]))
    .digest("hex");
  const cache = env.XDG_CACHE_HOME || join(homedir(), ".cache");
  const folder = resolve(cache, "slipway", "envtest", digest.slice(0, 16));

  /** In one step, since another suite may be running the file. */
  async function place(name: string, create: (path: string) => Promise<void>): Promise<void> {
    const draft = join(folder, `.${randomUUID()}`);
    await create(draft);
    await rename(draft, join(folder, name));
  }
  try {
    await mkdir(folder, { recursive: true });
    for (const [name, script] of scripts) {
      await place(name, (path) => writeFile(path, script, { mode: 0o755 }));
    }
    if (kubectl) await place("kubectl", (path) => symlink(kubectl, path));
  } catch (cause) {
    const message = `Cannot write to ${folder} (${messageOf(cause)}). Set XDG_CACHE_HOME to another folder.`;
    throw new SlipwayError("CANNOT_WRITE", message, { cause });
  }
  return folder;
}

/** With links resolved, as the path may lead through a folder of launchers. */
async function findProgram(name: string, path: string): Promise<string | undefined> {
  for (const folder of path.split(delimiter).filter((it) => it !== "")) {
    try {
      const file = await realpath(join(folder, name));
      await access(file, constants.X_OK);
      if ((await stat(file)).isFile()) return file;
    } catch {
      // It is not in this folder.
    }
  }
  return undefined;
}
