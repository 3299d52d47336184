import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { delimiter, join } from "node:path";
import { repositoryPath } from "./paths.js";

export type PublishedPackage = Readonly<{
  folder: string;
  name: string;
  exports: Record<string, { types: string }>;
}>;

export function publishedPackages(): PublishedPackage[] {
  const folders = ["packages", "apps"].flatMap((parent) => {
    return readdirSync(repositoryPath(parent)).map((name) => repositoryPath(`${parent}/${name}`));
  });
  const packages = folders.filter((folder) => existsSync(join(folder, "package.json")));
  return packages.map((folder) => {
    return { folder, ...JSON.parse(readFileSync(join(folder, "package.json"), "utf8")) };
  });
}

/** Runs git or one of the workspace's tools, and returns what it printed. Throws if it fails. */
export function run(command: string, args: readonly string[], cwd = repositoryPath(".")): string {
  const PATH = repositoryPath("node_modules/.bin") + delimiter + process.env.PATH;
  const env = { ...process.env, PATH, TURBO_TELEMETRY_DISABLED: "1" };
  return execFileSync(command, args, {
    cwd,
    env,
    stdio: ["inherit", "pipe", "inherit"],
  }).toString();
}

/** The compiler never deletes the output of a source file that is gone, and that must not ship. */
export function buildAfresh(): void {
  for (const { folder } of publishedPackages()) {
    rmSync(join(folder, "dist"), { recursive: true, force: true });
  }
  run("turbo", ["run", "build", "--force", "--filter=!@slipway/tools"]);
}
