import { execFileSync } from "node:child_process";
import { statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { connect, expectReply } from "../../api/client.js";
import { configMap } from "../../api/load-objects.js";
import { inParallel } from "../../in-parallel.js";
import { SLIPWAY } from "../../paths.js";
import { type RunningServer, withServe } from "../../servers.js";
import { withFolder } from "../../temp-folder.js";
import { times } from "../inputs.js";
import { type BenchLine, NO_PEER } from "../line.js";
import { runLoad } from "./run-load.js";

const PATH = "/api/v1/namespaces/default/configmaps";
const TIMED_WRITES = 5000;

const range = (length: number): number[] => times(length, (index) => index);

/** Fills a server, then times changes spread over all of its objects. Gives writes a second. */
async function fillAndChange({ kubeconfig }: RunningServer, count: number): Promise<number> {
  const open = connect(kubeconfig);
  const apply = (index: number, object: object, code: number) => {
    const path = `${PATH}/config-${index}?fieldManager=load`;
    return expectReply(open, [code], { method: "PATCH", path, body: JSON.stringify(object) });
  };
  await inParallel(range(count), 64, (index) => apply(index, configMap(index), 201));
  const startedAt = performance.now();
  await inParallel(range(TIMED_WRITES), 32, (step) => {
    const index = step * (count / TIMED_WRITES);
    return apply(index, { ...configMap(index), immutable: false }, 200);
  });
  return (TIMED_WRITES * 1000) / (performance.now() - startedAt);
}

export async function* manyObjects(): AsyncGenerator<BenchLine> {
  for (const count of [10_000, 100_000]) {
    yield await withFolder(async (state) => {
      const ours = await withServe(state, [], (server) => fillAndChange(server, count));
      const restart = await withServe(state, [], async ({ startMs, peakMb }) => {
        return { restartMs: startMs, memoryMb: peakMb() };
      });
      const fileMb = statSync(join(state, "state.db")).size / 2 ** 20;
      const name = `objects-${count / 1000}k`;
      return { case: name, unit: "applies/s", ours, ...NO_PEER, ...restart, fileMb };
    });
  }
}

export async function* manyWatchers(): AsyncGenerator<BenchLine> {
  const changeRate = async (watchers: number): Promise<number> => {
    const load = await withFolder((state) =>
      withServe(state, [], (it) => runLoad(it, { watchers })),
    );
    return load.change.opsPerSecond;
  };
  const [ours, peer] = [await changeRate(500), await changeRate(20)];
  const peerName = "20 watchers";
  yield { case: "watchers-500", unit: "applies/s", ours, peer, peerName, ratio: ours / peer };
}

export async function* largeApplies(): AsyncGenerator<BenchLine> {
  for (const count of [1000, 10_000]) {
    const ours = await withFolder(async (folder) => {
      const file = join(folder, "objects.yaml");
      writeFileSync(
        file,
        range(count)
          .map((it) => JSON.stringify(configMap(it)))
          .join("\n---\n"),
      );
      const args = [SLIPWAY, "apply", "-f", file, "--state", join(folder, "state")];
      const startedAt = performance.now();
      execFileSync(process.execPath, args, { stdio: "ignore" });
      return performance.now() - startedAt;
    });
    yield { case: `apply-${count / 1000}k`, unit: "ms", ours, ...NO_PEER };
  }
}
