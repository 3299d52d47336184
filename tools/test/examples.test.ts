import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { transformSync } from "esbuild";
import { expect, test } from "vitest";

const root = join(import.meta.dirname, "../..");
const packages = readdirSync(join(root, "packages"));
const readmes = [...packages.map((name) => `packages/${name}/README.md`), "apps/runtime/README.md"];

/** Each `ts` block, with the `text` block that comes next as what it must print. */
function examples(markdown) {
  const blocks = [...markdown.matchAll(/^```(\w*)\n(.*?)^```$/gms)];
  return blocks.flatMap(([, language, code], index) => {
    const [, nextLanguage, next] = blocks[index + 1] ?? [];
    return language === "ts" ? [{ code, output: nextLanguage === "text" ? next : "" }] : [];
  });
}

test("each recipe of the testing manual is part of the example operator's tests", () => {
  const read = (path) => readFileSync(join(root, path), "utf8");
  const recipes = examples(read("docs/testing-controllers.md"));
  const tests = read("apps/runtime/examples/controller/operator.test.ts");
  expect(recipes).not.toHaveLength(0);
  for (const { code } of recipes) expect(tests).toContain(code);
});

/** What a program prints, with the packages that a folder can import. */
function printedBy(code, folder) {
  const node = [process.execPath, "--input-type=module"];
  const needsCluster = code.includes("await connect()");
  const [command, ...args] = needsCluster ? [join(root, "tools/with-serve"), ...node] : node;
  return execFileSync(command, args, {
    input: transformSync(code, { loader: "ts", target: "node20" }).code,
    cwd: join(root, folder),
    env: {
      ...process.env,
      NO_COLOR: "1",
      FORCE_COLOR: undefined,
      KUBERNETES_SERVICE_HOST: undefined,
    },
    encoding: "utf8",
    stdio: "pipe",
  });
}

test.each([...readmes, "docs/access.md", "docs/admission.md"])(
  "the examples of %s print what it shows",
  (page) => {
    const found = examples(readFileSync(join(root, page), "utf8"));
    const folder = page.startsWith("docs/") ? "apps/runtime" : dirname(page);
    expect(found).not.toHaveLength(0);
    for (const { code, output } of found) expect(printedBy(code, folder)).toBe(output);
  },
);

test("the README's controller and its test are one program, which prints what is shown", () => {
  const [written, tested] = examples(readFileSync(join(root, "README.md"), "utf8"));
  expect(printedBy(written.code + tested.code, "apps/runtime")).toBe(tested.output);
});

test("every link of the manual leads to a file, and to a heading in it", () => {
  const pages = readdirSync(join(root, "docs")).filter((name) => name.endsWith(".md"));
  const all = [...pages.map((name) => `docs/${name}`), ...readmes, "README.md", "CONTRIBUTING.md"];
  const anchorsOf = (file) =>
    [...readFileSync(file, "utf8").matchAll(/^#+ (.*)/gm)].map(([, heading]) =>
      heading
        .toLowerCase()
        .replace(/[^\w -]/g, "")
        .replaceAll(" ", "-"),
    );
  const broken = all.flatMap((page) => {
    const links = readFileSync(join(root, page), "utf8").matchAll(/\]\(([^):#]*)(?:#([^)]+))?\)/g);
    return [...links].flatMap(([link, path, anchor]) => {
      const file = path ? join(root, dirname(page), path) : join(root, page);
      const isSound = existsSync(file) && (!anchor || anchorsOf(file).includes(anchor));
      return isSound ? [] : [`${page}: ${link}`];
    });
  });
  expect(broken).toEqual([]);
});
