import { HistoricalFifo, WorkQueue } from "@slipway/fifo";
import {
  compare,
  heapGrowth,
  memoryPerItem,
  retained,
  SIZES,
  sampler,
  summarised,
} from "../compare.js";
import { times } from "../inputs.js";
import type { BenchOptions } from "../line.js";
import { buildGoPeer } from "../measure.js";
import { startPeer } from "../peer.js";

type Item = Readonly<{ key: string }>;

/** How often each key is added in the `coalesce` cases. */
const REPEATS = 10;
const MILLION = 1_000_000;

function filledQueue(keys: readonly string[], repeats: number): WorkQueue {
  const queue = new WorkQueue();
  for (let round = 0; round < repeats; round++) {
    for (const key of keys) queue.add(key);
  }
  return queue;
}

/** Each key is awaited, as a worker would: `take` is what matches the peer's blocking `Get`. */
async function addPop(keys: readonly string[], repeats: number): Promise<number> {
  const queue = filledQueue(keys, repeats);
  let checksum = 0;
  for (let index = 0; index < keys.length; index++) {
    const key = (await queue.take()) ?? "";
    checksum += (index % 7) * key.length;
    queue.done(key);
  }
  return checksum + queue.size;
}

/** The queue never empties, so we cannot drop its keys all at once, as we do in `addPop`. */
async function steady(keys: readonly string[]): Promise<number> {
  const queue = filledQueue(keys, 1);
  let checksum = 0;
  for (let index = 0; index < keys.length; index++) {
    const key = (await queue.take()) ?? "";
    checksum += (index % 7) * key.length;
    queue.done(key);
    queue.add(key);
  }
  return checksum + queue.size;
}

function filledFifo(
  items: readonly Item[],
  copy?: (item: Item) => Item,
): HistoricalFifo<string, Item> {
  const fifo = new HistoricalFifo({ keyOf: (item: Item) => item.key, copy });
  for (const item of items) fifo.add(item);
  return fifo;
}

async function addPopValues(items: readonly Item[], copy?: (item: Item) => Item): Promise<number> {
  const fifo = filledFifo(items, copy);
  let checksum = 0;
  for (let index = 0; index < items.length; index++) {
    checksum += (index % 7) * (await fifo.pop()).key.length;
  }
  return checksum;
}

function bytesLeftAfterAMillionKeys(): number {
  return heapGrowth(() => {
    const queue = filledQueue(times(MILLION, String), 1);
    for (let key = queue.tryTake(); key !== undefined; key = queue.tryTake()) queue.done(key);
    return queue;
  }).bytes;
}

export const run = summarised(async function* ({ wants }: BenchOptions) {
  const binary = buildGoPeer("structures");
  const share = (item: Item): Item => item;
  for (const { size, suffix } of SIZES) {
    // Through JSON, so that the keys are flat strings, as they are when read from an API server.
    const keys: string[] = JSON.parse(
      JSON.stringify(times(size, (n) => `team-${n % 50}/web-${n}`)),
    );
    const items = keys.map((key) => ({ key }));
    const workQueue = {
      peerName: "client-go workqueue",
      store: "workqueue",
      fill: () => filledQueue(keys, 1),
    };
    // The peer keeps no history and makes no copies, so it does less than we do in both cases.
    const fifo = { peerName: "client-go cache.FIFO", store: "fifo", peerCase: "history" };
    const cases = [
      {
        ...workQueue,
        name: size === 100_000 ? "add-pop" : `add-pop-${suffix}`,
        peerCase: "add-pop",
        step: () => addPop(keys, 1),
      },
      {
        ...workQueue,
        name: `coalesce-${suffix}`,
        peerCase: "coalesce",
        step: () => addPop(keys, REPEATS),
      },
      { ...workQueue, name: `steady-${suffix}`, peerCase: "steady", step: () => steady(keys) },
      {
        ...fifo,
        name: `history-${suffix}`,
        fill: () => filledFifo(items, share),
        step: () => addPopValues(items, share),
      },
      {
        ...fifo,
        name: `history-copying-${suffix}`,
        fill: () => filledFifo(items),
        step: () => addPopValues(items),
      },
    ].filter(({ name }) => wants(name));
    if (cases.length === 0) continue;

    const peer = await startPeer(binary, ["queues"], { keys, repeats: REPEATS });
    try {
      for (const { name, peerName, peerCase, store, fill, step } of cases) {
        const options = { peerName, unit: "ns/key", nanosPerUnit: size };
        yield {
          ...(await compare(name, sampler([[null]], step), peer.sampler(peerCase), options)),
          ...memoryPerItem(size, retained<unknown>(fill).bytes, peer.bytes[store]),
          ...(name === "add-pop" && { bytesLeftAfterAMillionKeys: bytesLeftAfterAMillionKeys() }),
        };
      }
    } finally {
      peer.close();
    }
  }
});
