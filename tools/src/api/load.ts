// Times server-side apply against the loopback server that KUBECONFIG names, and prints one line of
// JSON. Deployments go into a new namespace in three phases, after an untimed round of a quarter as
// many. Each watcher selects its own share of them. A wrong reply or a missed event is a failure.
import { randomBytes } from "node:crypto";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { parseArgs } from "node:util";
import { inParallel } from "../in-parallel.js";
import { connect, expectReply } from "./client.js";
import { deployment } from "./load-objects.js";

export type Phase = Readonly<{ opsPerSecond: number; p50Ms: number; p99Ms: number }>;
export type LoadResult = Readonly<
  Record<"create" | "change" | "unchanged", Phase> & { listMs: number }
>;

const CONCURRENCY = 32;
const TIME_LIMIT_MS = 300_000;
const EVENT_PATIENCE_MS = 10_000;

const { values } = parseArgs({
  options: {
    count: { type: "string", default: "2000" },
    watchers: { type: "string", default: "0" },
  },
});
const watchers = Number(values.watchers);
const open = connect();

function fail(error: Error): never {
  console.error(error.message);
  process.exit(1);
}

/** Counts the events of every shard. A server may close a watcher that lags, so each resumes. */
async function watchShards(path: string): Promise<{ events: number; stop(): void }> {
  const stopping = new AbortController();
  const tally = { events: 0, stop: () => stopping.abort() };
  async function watch(shard: number, from: string): Promise<void> {
    const query = `watch=true&resourceVersion=${from}&labelSelector=shard%3Ds${shard}`;
    const input = await open({
      path: `${path}?${query}`,
      signal: AbortSignal.any([stopping.signal]),
    });
    if (input.statusCode !== 200) throw new Error(`a watch gave ${input.statusCode}`);
    let last: string | undefined;
    const lines = createInterface({ input }).on("error", () => {});
    lines.on("line", (line) => {
      if (line.startsWith('{"type":"ERROR"')) fail(new Error(`a watch gave ${line.slice(0, 200)}`));
      last = line;
      tally.events++;
    });
    lines.on("close", () => {
      if (stopping.signal.aborted) return;
      watch(shard, last ? JSON.parse(last).object.metadata.resourceVersion : from).catch(fail);
    });
  }
  const { resourceVersion } = JSON.parse(await expectReply(open, [200], { path })).metadata;
  for (let shard = 0; shard < watchers; shard++) await watch(shard, resourceVersion);
  return tally;
}

async function measure(count: number): Promise<LoadResult> {
  const name = `load-${randomBytes(4).toString("hex")}`;
  const path = `/apis/apps/v1/namespaces/${name}/deployments`;
  const namespace = JSON.stringify({ apiVersion: "v1", kind: "Namespace", metadata: { name } });
  await expectReply(open, [201], { method: "POST", path: "/api/v1/namespaces", body: namespace });
  const tally = await watchShards(path);
  const versions: (string | undefined)[] = [];

  async function phase(code: number, image: string, changes: boolean): Promise<Phase> {
    const bodies = Array.from({ length: count }, (_, index) => {
      return Buffer.from(
        JSON.stringify(deployment(`app-${index}`, index % (watchers || 1), image)),
      );
    });
    const times: number[] = [];
    const startedAt = performance.now();
    await inParallel(bodies, CONCURRENCY, async (body, index) => {
      const sentAt = performance.now();
      const target = `${path}/app-${index}?fieldManager=load`;
      const reply = await expectReply(open, [code], { method: "PATCH", path: target, body });
      times.push(performance.now() - sentAt);
      const version = /"resourceVersion": ?"([^"]+)"/.exec(reply)?.[1];
      if ((version !== versions[index]) !== changes)
        throw new Error(`app-${index} has a wrong version`);
      versions[index] = version;
    });
    const opsPerSecond = (count * 1000) / (performance.now() - startedAt);
    times.sort((a, b) => a - b);
    const percentile = (share: number): number => times[Math.ceil(count * share) - 1] ?? Number.NaN;
    return { opsPerSecond, p50Ms: percentile(0.5), p99Ms: percentile(0.99) };
  }
  const create = await phase(201, "1.0.0", true);
  const change = await phase(200, "1.0.1", true);
  const unchanged = await phase(200, "1.0.1", false);

  const listedAt = performance.now();
  const list = await expectReply(open, [200], { path });
  const listMs = performance.now() - listedAt;
  const items = JSON.parse(list).items.length;

  const due = watchers > 0 ? 2 * count : 0;
  for (const end = Date.now() + EVENT_PATIENCE_MS; tally.events < due && Date.now() < end; ) {
    await sleep(20);
  }
  tally.stop();
  if (items !== count || tally.events !== due) {
    throw new Error(`expected ${count} items and ${due} events, got ${items} and ${tally.events}`);
  }
  return { create, change, unchanged, listMs };
}

setTimeout(() => fail(new Error("the load did not finish in time")), TIME_LIMIT_MS).unref();
await measure(Math.ceil(Number(values.count) / 4)).catch(fail);
console.log(JSON.stringify(await measure(Number(values.count)).catch(fail)));
