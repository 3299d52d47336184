// Bundles the `slipway` command and its threads, since a few files load far sooner than hundreds.
// With no argument it builds for `npm install git+…`, which knows nothing of the workspace, so the root
// package.json repeats the libraries that stay outside. Given the runtime's `dist`, it builds into that.
import { readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

/** The libraries that nearly every run loads. The others are imported when they are needed. */
const INLINED = ["@exodus/bytes", "commander", "js-yaml", "picocolors", "sorted-btree"];

const root = fileURLToPath(new URL("..", import.meta.url));
const [, , given] = process.argv;
const outdir = given ? resolve(given) : join(root, "bundle/dist");

/** @param {string} folder */
const manifestOf = (folder) => JSON.parse(readFileSync(join(root, folder, "package.json"), "utf8"));

const alias = Object.fromEntries(
  readdirSync(join(root, "packages")).flatMap((folder) => {
    const { name, exports } = manifestOf(`packages/${folder}`);
    return Object.entries(exports).map(([subpath, { default: built }]) => {
      const source = built.replace("./dist/", `./packages/${folder}/src/`).replace(/\.js$/, ".ts");
      return [name + subpath.slice(1), source];
    });
  }),
);

/**
 * The licence of each library that went into the bundle.
 * @param {string[]} inputs
 */
function licencesOf(inputs) {
  const folders = inputs.flatMap(
    (path) => /.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? [],
  );
  return [...new Set(folders)].sort().map((folder) => {
    const file = readdirSync(join(root, folder)).find((name) => /^licen[cs]e/i.test(name));
    if (!file) throw new Error(`${folder} has no licence file.`);
    return `${manifestOf(folder).name}\n\n${readFileSync(join(root, folder, file), "utf8")}`;
  });
}

rmSync(join(outdir, "command"), { recursive: true, force: true });
// As in the sources, code lies one folder below worker.js and two below package.json.
const { metafile } = await build({
  absWorkingDir: root,
  entryPoints: {
    "command/bin": "apps/runtime/src/bin.ts",
    "command/store-thread": "apps/runtime/src/store/store-thread.ts",
    "command/etcd-bin": "apps/runtime/src/testing/envtest/etcd-bin.ts",
    "command/kube-apiserver-bin": "apps/runtime/src/testing/envtest/kube-apiserver-bin.ts",
    worker: "apps/runtime/src/worker.ts",
  },
  chunkNames: "command/[name]-[hash]",
  outdir,
  bundle: true,
  splitting: true,
  format: "esm",
  platform: "node",
  target: "node20",
  alias,
  external: Object.keys(manifestOf(".").dependencies).filter((name) => !INLINED.includes(name)),
  // Some of the inlined libraries are CommonJS, and require Node's own modules.
  banner: {
    js: `const require = process.getBuiltinModule("module").createRequire(import.meta.url);`,
  },
  metafile: true,
  logLevel: "warning",
});
const licences = licencesOf(Object.keys(metafile.inputs)).join("\n\n");
// pnpm leaves our own licence out of a tarball that has any file with "license" in its name.
writeFileSync(join(outdir, "command/THIRD-PARTY.txt"), licences);
const launcher = '#!/usr/bin/env node\nimport "./command/bin.js";\n';
writeFileSync(join(outdir, "bin.js"), launcher, { mode: 0o755 });
if (!given) {
  const { version } = manifestOf("apps/runtime");
  writeFileSync(join(outdir, "../package.json"), JSON.stringify({ type: "module", version }));
}
