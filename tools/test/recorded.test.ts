// What Kubernetes and Hadoop answered, as tools/vectors records it, must be what we answer.
import { spawnSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";

const tools = join(import.meta.dirname, "..");
const ALL_PASSED = /^[1-9]\d* passed, 0 failed\n$/;

function run(command, ...args) {
  const { status, stdout, stderr } = spawnSync(command, args, { cwd: tools, encoding: "utf8" });
  expect({ status, stdout }, stderr).toEqual({
    status: 0,
    stdout: expect.stringMatching(ALL_PASSED),
  });
}

test("the packages give the recorded answers", () => {
  run(process.execPath, "dist/conformance/main.js", "vectors");
});

test("the API refuses the edited objects that Kubernetes refuses, for the same fields", () => {
  run("./with-serve", process.execPath, "dist/differences/replay.js", "vectors/refusals.jsonl");
});

test.each(readdirSync(join(tools, "vectors/api")))("the API gives the replies in %s", (file) => {
  run("./with-serve", process.execPath, "dist/api/replay.js", `vectors/api/${file}`);
});
