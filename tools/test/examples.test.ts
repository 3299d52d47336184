import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { transformSync } from "esbuild";
import { describe, expect, test } from "vitest";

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

describe.each(readmes)("%s", (readme) => {
  test("its examples print what it shows", () => {
    const found = examples(readFileSync(join(root, readme), "utf8"));
    expect(found).not.toHaveLength(0);
    for (const { code, output } of found) {
      const node = [process.execPath, "--input-type=module"];
      const needsCluster = code.includes("await connect()");
      const [command, ...args] = needsCluster ? [join(root, "tools/with-serve"), ...node] : node;
      const printed = execFileSync(command, args, {
        input: transformSync(code, { loader: "ts" }).code,
        cwd: join(root, dirname(readme)),
        env: {
          ...process.env,
          NO_COLOR: "1",
          FORCE_COLOR: undefined,
          KUBERNETES_SERVICE_HOST: undefined,
        },
        encoding: "utf8",
        stdio: "pipe",
      });
      expect(printed).toBe(output);
    }
  });
});
