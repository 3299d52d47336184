// Installs and builds whatever is stale, then runs one of the root package's scripts.
// It is plain JavaScript because it must run in a fresh clone, before anything is compiled.
import { spawnSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";

const root = fileURLToPath(new URL("..", import.meta.url));
const STDERR = 2;

/**
 * Runs a step of the set-up and exits if it fails. It gets no stdin and writes only to stderr,
 * since stdin and stdout belong to the command that follows.
 * @param {string} command
 * @param {string[]} args
 * @param {{ quiet?: boolean }} options `quiet` shows the output only on failure.
 */
function prepare(command, args, { quiet = false } = {}) {
  const output = quiet ? "pipe" : STDERR;
  const result = spawnSync(command, args, {
    cwd: root,
    stdio: ["ignore", output, output],
    env: {
      ...process.env,
      PATH: join(root, "node_modules", ".bin") + delimiter + process.env.PATH,
      TURBO_TELEMETRY_DISABLED: "1",
    },
  });
  if (result.status === 0) return;
  console.error(result.error?.message ?? `${result.stdout ?? ""}${result.stderr ?? ""}`);
  process.exit(result.status ?? 1);
}

function install() {
  const installed = join(root, "node_modules", ".pnpm", "lock.yaml");
  const wanted = readFileSync(join(root, "pnpm-lock.yaml"));
  if (existsSync(installed) && wanted.equals(readFileSync(installed))) return;
  const { packageManager } = JSON.parse(readFileSync(join(root, "package.json"), "utf8"));
  console.error("Installing dependencies…");
  prepare("npx", [
    "--yes",
    packageManager,
    "install",
    "--frozen-lockfile",
    "--ignore-scripts",
    "--loglevel=error",
    "--config.confirmModulesPurge=false",
  ]);
}

/** @param {string[]} turboArgs */
function build(...turboArgs) {
  prepare("turbo", ["run", "build", "--output-logs=errors-only", ...turboArgs], { quiet: true });
}

/**
 * Runs a script in this process, so that signals and the exit status are its own.
 * @param {string} entry
 * @param {string} directory
 */
async function become(entry, directory = process.env.INIT_CWD ?? process.cwd()) {
  const path = join(root, entry);
  process.argv.splice(1, 2, path);
  process.chdir(directory);
  await import(pathToFileURL(path).href);
}

install();
const script = process.argv[2];
if (script === "start") {
  build("--filter=@slipway/runtime");
  await become("apps/runtime/dist/bin.js");
} else if (script === "test") {
  build();
  process.argv.splice(3, 0, "run");
  await become("node_modules/vitest/vitest.mjs", root);
} else if (script === "lint" || script === "format") {
  prepare("biome", ["check", script === "lint" ? "--error-on-warnings" : "--write"]);
  prepare(process.execPath, ["tools/check-imports.js"]);
} else if (script === "typecheck") {
  prepare("turbo", ["run", "typecheck", "--output-logs=errors-only"]);
} else {
  build();
  if (script !== "build") await become(`tools/dist/${script}/main.js`);
}
