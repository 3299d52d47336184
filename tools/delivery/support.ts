import { execFile } from "node:child_process";
import { cpSync, existsSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { afterAll } from "vitest";

export const ROOT = join(import.meta.dirname, "../..");

const scratch = mkdtempSync(join(tmpdir(), "slipway-delivery-"));
afterAll(() => rmSync(scratch, { recursive: true, force: true }));

/** An empty project outside the checkout. */
export function newProject() {
  const folder = mkdtempSync(join(scratch, "project-"));
  writeFileSync(join(folder, "package.json"), '{ "private": true, "type": "module" }');
  return folder;
}

/** Resolves to stdout. Settings that the test's own npm or Vitest passed down are left out. */
export async function run(cwd, command, args, extraEnv = {}) {
  const inherited = Object.entries(process.env).filter(([name]) => {
    return !/^(npm_(?!config_registry)|INIT_CWD$|NODE_ENV$|NODE_PATH$)/.test(name);
  });
  const env = { ...Object.fromEntries(inherited), ...extraEnv };
  const started = promisify(execFile)(command, args, { cwd, env, maxBuffer: 2 ** 26 });
  started.child.stdin.end();
  const { stdout } = await started.catch((error) => {
    throw new Error(`${error.message}\n${error.stdout}`);
  });
  return stdout;
}

/** A new git repository with the checkout's files as they are now, committed or not. */
export async function newClone() {
  const folder = mkdtempSync(join(scratch, "clone-"));
  const listed = await run(ROOT, "git", [
    "ls-files",
    "-z",
    "--cached",
    "--others",
    "--exclude-standard",
  ]);
  for (const file of listed.split("\0").filter((it) => it && existsSync(join(ROOT, it)))) {
    cpSync(join(ROOT, file), join(folder, file));
  }
  await run(folder, "git", ["init", "--initial-branch", "main"]);
  await run(folder, "git", ["config", "user.name", "Test"]);
  await run(folder, "git", ["config", "user.email", "test@example.com"]);
  await commitAll(folder);
  return folder;
}

export async function commitAll(folder) {
  await run(folder, "git", ["add", "--all"]);
  await run(folder, "git", ["commit", "--message", "Test"]);
}
