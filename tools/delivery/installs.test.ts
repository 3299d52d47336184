import { readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";
import { beforeAll, describe, expect, test } from "vitest";
import { newClone, newProject, ROOT, run } from "./support.ts";

const SHOP = join(ROOT, "apps/runtime/examples/shop");
const PACKAGES = readdirSync(join(ROOT, "packages"));
const FOR_NODE = ["client", "controller"];
/** `.ci/run` names a Node of the other major version that we support. */
const NODES = [process.execPath, process.env.SLIPWAY_OTHER_NODE].filter(Boolean);

const manifestOf = (folder) => JSON.parse(readFileSync(join(ROOT, folder, "package.json"), "utf8"));
const tool = (name, folder = "tools") => join(ROOT, folder, "node_modules/.bin", name);

let clone;
const tarball = (name) => {
  const files = readdirSync(join(clone, "tarballs"));
  return join(
    clone,
    "tarballs",
    files.find((file) => file.startsWith(`slipway-${name}-`)),
  );
};

beforeAll(async () => {
  clone = await newClone();
  await run(clone, "npm", ["run", "pack"]);
});

async function install(...specs) {
  const project = newProject();
  await run(project, "npm", ["install", "--prefer-offline", ...specs]);
  return project;
}

async function expectTypesAndPackaging(project, name, specifiers) {
  const imports = specifiers.map(
    (specifier, index) => `export * as entry${index} from "${specifier}";`,
  );
  writeFileSync(join(project, "main.ts"), imports.join("\n"));
  const strict = ["--strict", "--noEmit", "--module", "nodenext", "--target", "es2023", "main.ts"];
  await run(project, tool("tsc", "."), strict);
  await run(project, tool("publint"), ["run", tarball(name), "--strict"]);
  await run(project, tool("attw"), [tarball(name), "--profile", "esm-only"]);
  const files = readdirSync(join(project, "node_modules/@slipway", name));
  expect(files).toEqual(expect.arrayContaining(["LICENSE", "NOTICE", "README.md"]));
}

async function expectLoads(project, specifier) {
  const count = (load) => `console.log(Object.keys(${load}("${specifier}")).length)`;
  for (const node of NODES) {
    const imported = await run(project, node, ["--input-type=module", "-e", count("await import")]);
    expect(Number(imported)).toBeGreaterThan(0);
    expect(await run(project, node, ["--input-type=commonjs", "-e", count("require")])).toBe(
      imported,
    );
  }
}

async function expectApplies(project) {
  const bin = join(project, "node_modules/.bin/slipway");
  expect(await run(project, bin, ["--version"])).toBe(`${manifestOf("apps/runtime").version}\n`);
  for (const [index, node] of NODES.entries()) {
    const args = [bin, "apply", "-f", SHOP, "-o", "json", "--state", `state-${index}`];
    const { objects } = JSON.parse(await run(project, node, args));
    expect(new Set(objects.map(({ outcome }) => outcome))).toEqual(new Set(["created"]));
    expect(await run(project, node, [bin, "plan", "-f", SHOP, "-o", "html"])).toContain("</html>");
  }
}

/** A package and those of ours that it needs. */
function withDependencies(name) {
  const needed = Object.keys(manifestOf(`packages/${name}`).dependencies ?? {});
  const ours = needed.filter((it) => it.startsWith("@slipway/")).map((it) => it.split("/")[1]);
  return [name, ...ours.flatMap(withDependencies)];
}

test.each(PACKAGES)("%s works from its tarball, with only what it needs", async (name) => {
  const project = await install(...new Set(withDependencies(name).map(tarball)));
  const subpaths = Object.keys(manifestOf(`packages/${name}`).exports);
  const specifiers = subpaths.map((subpath) => `@slipway/${name}${subpath.slice(1)}`);
  await expectTypesAndPackaging(project, name, specifiers);
  for (const specifier of specifiers) await expectLoads(project, specifier);

  const entryPoints = [join(project, "main.ts")];
  const bundled = await build({
    entryPoints,
    bundle: true,
    platform: FOR_NODE.includes(name) ? "node" : "browser",
    format: "esm",
    write: false,
  });
  expect(bundled.warnings).toEqual([]);
});

describe("the runtime", () => {
  test("works from tarballs", async () => {
    const project = await install(...[...PACKAGES, "runtime"].map(tarball));
    const specifiers = ["@slipway/runtime", "@slipway/runtime/testing"];
    await expectTypesAndPackaging(project, "runtime", specifiers);
    for (const specifier of specifiers) await expectLoads(project, specifier);
    await expectApplies(project);
  });

  test("works from a git URL", async () => {
    await expectApplies(await install(`git+file://${clone}`));
  });

  test("works from a fresh clone with the README's command, and leaves it clean", async () => {
    const args = ["start", "--silent", "--", "apply", "-f", "apps/runtime/examples/shop"];
    const fresh = await newClone();
    expect(await run(fresh, "npm", args)).toContain("created");
    expect(await run(fresh, "git", ["status", "--porcelain"])).toBe("");
  });
});

test("the tutorial works in an empty folder, block by block, and its code compiles", async () => {
  const env = { SLIPWAY: clone, npm_config_prefer_offline: "true" };
  const folder = newProject();
  rmSync(join(folder, "package.json"));
  const page = readFileSync(join(ROOT, "docs/tutorial.md"), "utf8");
  const files = [];
  let printed = "";
  for (const [, language, block] of page.matchAll(/^```(\w+)\n(.*?)^```$/gms)) {
    if (language === "sh") {
      printed = await run(folder, "bash", ["-e", "-o", "pipefail", "-c", block], env);
    } else if (language === "ts") {
      files.push(/^\/\/ (\S+)/.exec(block)[1]);
      writeFileSync(join(folder, files.at(-1)), block);
    } else {
      for (const line of block.trim().split("\n")) expect(printed).toContain(line);
    }
  }
  expect(files).toHaveLength(4);
  const strict = ["--strict", "--noEmit", "--skipLibCheck", "--module", "nodenext"];
  await run(folder, join(ROOT, "node_modules/.bin/tsc"), [
    ...strict,
    "--target",
    "esnext",
    ...files,
  ]);
});
