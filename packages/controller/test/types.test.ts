import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { expect, test } from "vitest";

test("the compiler infers a kind's types, and refuses each mistake in types/operator.ts", () => {
  const tsc = join(import.meta.dirname, "../../../node_modules/.bin/tsc");
  const { status, stdout } = spawnSync(tsc, ["-p", join(import.meta.dirname, "types")], {
    encoding: "utf8",
  });
  expect([status, stdout]).toEqual([0, ""]);
});
