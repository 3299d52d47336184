import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { slipway } from "./support/cli.ts";

const root = join(import.meta.dirname, "../../..");
const read = (path) => readFileSync(join(root, path), "utf8");

test("the README's first command prints what the README shows", async () => {
  const [, folder, shown] = /npm start -- apply -f (\S+).*?```text\n(.*?)```/s.exec(
    read("README.md"),
  );
  const { code, stdout, stderr } = await slipway(["apply", "-f", join(root, folder)]);
  // Independent objects finish in any order, and a slow machine also says what it is waiting for.
  const lines = (text) =>
    text
      .split("\n")
      .filter((line) => !line.startsWith("Waiting"))
      .sort();
  expect([code, lines(stderr + stdout)]).toEqual([0, lines(shown)]);
});

test("every command has an example in its help, and every option is in the manual", async () => {
  const commands = [...(await slipway(["--help"])).stdout.matchAll(/^ {2}(\w+) \[options\]/gm)];
  expect(commands).toHaveLength(12);
  const manual = read("docs/commands.md") + read("docs/capacity.md");
  for (const [, command] of commands) {
    const { stdout } = await slipway([command, "--help"]);
    expect(stdout).toMatch(new RegExp(`Examples?:.*slipway ${command}`, "s"));
    for (const [, flag] of stdout.matchAll(/^ {2}(-\w\b(?<!-h)|--[\w-]+)/gm))
      expect(manual).toContain(flag);
  }
});
