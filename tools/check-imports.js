// Checks the sources under the current folder against the table of what each part may import.
// It is plain JavaScript because lint runs before anything is compiled.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { posix, sep } from "node:path";

/**
 * `@name` is a package of ours, `node` is Node's own modules, and the rest lie in apps/runtime/src.
 * Any part may also import `@core`, and the libraries in its package.json. All else is refused.
 * @type {Record<string, string>}
 */
const MAY_IMPORT = {
  "@core": "",
  "@bimultimap": "",
  "@dep-tree": "",
  "@fifo": "",
  "@rle-alloc": "",
  "@smd-merge": "",
  "@client": "node",
  "@controller": "node @client @bimultimap @fifo @smd-merge",

  store: "node",
  pool: "node conventions",
  conventions: "node @client",
  manifests: "node @client conventions",
  structs: "conventions",
  validation: "node @client @bimultimap conventions structs",
  cel: "node @bimultimap conventions structs validation",
  columns: "@client @bimultimap conventions structs validation",
  readiness: "@client cel conventions structs",
  kinds: "node @client @bimultimap @smd-merge cel columns conventions structs validation",
  openapi: "@client conventions kinds structs",
  engine: `node @client @bimultimap @fifo @smd-merge
    columns conventions kinds manifests openapi pool store structs validation`,
  auth: "node @client @bimultimap conventions engine structs validation",
  admission: "node @client @bimultimap auth cel conventions engine kinds pool structs validation",
  server: "node @client @controller auth conventions engine kinds validation",
  simulate: "@client @controller conventions",
  controllers: "node @client @controller @bimultimap @fifo @smd-merge conventions",
  capacity: "node @client @controller @bimultimap @rle-alloc conventions pool",
  rollout: `node @client @controller @bimultimap @dep-tree @fifo @smd-merge
    conventions kinds manifests pool readiness structs`,
  report: "node capacity conventions rollout",
  "control-plane": `node @client @controller admission auth capacity controllers conventions engine
    manifests pool rollout server simulate store`,
  testing: `node @client @controller
    admission auth control-plane controllers conventions engine manifests rollout server store`,
  cli: `node @client @bimultimap @smd-merge
    admission capacity columns control-plane conventions kinds manifests pool report rollout server store testing`,
  bin: "cli",
  index: "controllers server testing",
  worker: "admission capacity engine pool rollout",
};

const IMPORT = /(?:^(?:import|export)\b[^;"'`=]*\bfrom |^import |\bimport\()\s*"([^"]+)"/gm;

/**
 * The row that a source file comes under.
 * @param {string} path
 */
function partOf(path) {
  const [top, name, , folder = ""] = path.split("/");
  return top === "packages" ? `@${name}` : folder.replace(/\.[jt]s$/, "");
}

/**
 * @param {string} file
 * @param {string} specifier
 * @param {string} root The folder of the file's package.
 * @param {string[]} libraries
 */
function isAllowed(file, specifier, root, libraries) {
  const part = partOf(file);
  const allowed = [part, "@core", ...(MAY_IMPORT[part] ?? "").split(/\s+/)];
  if (specifier.startsWith(".")) {
    const target = posix.join(posix.dirname(file), specifier);
    return target.startsWith(`${root}/src/`) && allowed.includes(partOf(target));
  }
  if (specifier.startsWith("node:")) return allowed.includes("node");
  if (specifier.startsWith("@slipway/")) return allowed.includes(`@${specifier.split("/")[1]}`);
  return libraries.some((name) => `${specifier}/`.startsWith(`${name}/`));
}

/** @param {string} root */
function problemsIn(root) {
  const manifest = `${root}/package.json`;
  const { dependencies = {} } = existsSync(manifest)
    ? JSON.parse(readFileSync(manifest, "utf8"))
    : {};
  const names = readdirSync(`${root}/src`, { recursive: true, encoding: "utf8" });
  const files = names.filter((name) => name.endsWith(".ts"));
  return files.flatMap((name) => {
    const file = `${root}/src/${name.replaceAll(sep, "/")}`;
    const part = partOf(file);
    if (!Object.hasOwn(MAY_IMPORT, part)) return [`${file}: ${part} has no row.`];
    return [...readFileSync(file, "utf8").matchAll(IMPORT)]
      .map(([, specifier = ""]) => specifier)
      .filter((specifier) => !isAllowed(file, specifier, root, Object.keys(dependencies)))
      .map((specifier) => `${file}: ${part} may not import ${specifier}.`);
  });
}

const roots = ["packages", "apps"].flatMap((top) => readdirSync(top).map((it) => `${top}/${it}`));
const problems = roots.filter((root) => existsSync(`${root}/src`)).flatMap(problemsIn);
if (problems.length > 0) {
  console.error(`${problems.join("\n")}\nSee the table in tools/check-imports.js.`);
  process.exitCode = 1;
}
