import { resolve } from "node:path";
import { parseArgs } from "node:util";
import { repositoryPath } from "../paths.js";
import type { BenchLine, BenchSuite } from "./line.js";

const SUITES = [
  "smd-merge",
  "fifo",
  "bimultimap",
  "dep-tree",
  "rle-alloc",
  "controller",
  "rollout",
  "capacity",
  "runtime",
  "cluster",
];

function rounded(line: BenchLine): BenchLine {
  const entries = Object.entries(line).map(([name, value]) => {
    const isFraction = typeof value === "number" && !Number.isInteger(value);
    return [name, isFraction ? Number(value.toPrecision(4)) : value];
  });
  return Object.fromEntries(entries);
}

function describe(line: BenchLine): string {
  const { case: name, unit, ours, peer, peerName, ratio, ...extras } = line;
  const columns = [name.padEnd(40), `${ours} ${unit}`.padStart(18)];
  if (peer !== null) columns.push(`${ratio}x`.padStart(9), `${peerName}: ${peer}`);
  for (const [extra, value] of Object.entries(extras)) columns.push(`${extra}: ${value}`);
  return columns.join("  ");
}

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    json: { type: "boolean" },
    data: { type: "string", default: repositoryPath("../shared") },
    only: { type: "string", default: "" },
  },
});
const name = positionals[0]?.replace("@slipway/", "") ?? "";
if (!SUITES.includes(name)) {
  console.error(
    `usage: npm run bench -- ${SUITES.join("|")} [--json] [--data DIR] [--only REGEXP]`,
  );
  process.exit(2);
}

// Node reads all of these certificates at every start, which few users have it do, and no peer does.
delete process.env.NODE_EXTRA_CA_CERTS;

const only = new RegExp(values.only);
const suite: BenchSuite = await import(`./${name}/index.js`);
const options = { data: resolve(values.data), wants: (title: string) => only.test(title) };
for await (const line of suite.run(options)) {
  console.log(values.json ? JSON.stringify(rounded(line)) : describe(rounded(line)));
}
