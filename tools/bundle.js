// Builds the `slipway` command for `npm install git+…`, which knows nothing of the workspace.
// Our own packages are bundled from source. The root package.json repeats the other dependencies.
import { readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

process.chdir(fileURLToPath(new URL("..", import.meta.url)));

/** @param {string} folder */
const manifestOf = (folder) => JSON.parse(readFileSync(`${folder}/package.json`, "utf8"));

const alias = Object.fromEntries(
  readdirSync("packages").flatMap((folder) => {
    const { name, exports } = manifestOf(`packages/${folder}`);
    return Object.entries(exports).map(([subpath, { default: built }]) => {
      const source = built.replace("./dist/", `./packages/${folder}/src/`).replace(/\.js$/, ".ts");
      return [name + subpath.slice(1), source];
    });
  }),
);

rmSync("bundle", { recursive: true, force: true });
// As in the runtime's own package, code lies one folder below worker.js and two below package.json.
await build({
  entryPoints: {
    "lib/bin": "apps/runtime/src/bin.ts",
    "lib/store-thread": "apps/runtime/src/store/store-thread.ts",
    "lib/etcd-bin": "apps/runtime/src/testing/envtest/etcd-bin.ts",
    "lib/kube-apiserver-bin": "apps/runtime/src/testing/envtest/kube-apiserver-bin.ts",
    worker: "apps/runtime/src/worker.ts",
  },
  chunkNames: "lib/[name]-[hash]",
  outdir: "bundle/dist",
  bundle: true,
  splitting: true,
  format: "esm",
  platform: "node",
  target: "node20",
  alias,
  external: Object.keys(manifestOf(".").dependencies),
  logLevel: "warning",
});
const { version } = manifestOf("apps/runtime");
writeFileSync("bundle/package.json", JSON.stringify({ type: "module", version }));
