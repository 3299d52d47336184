import { connect, expectReply } from "../../api/client.js";
import { configMap, largeCrd } from "../../api/load-objects.js";
import { type RunningServer, withServe } from "../../servers.js";
import { withFolder } from "../../temp-folder.js";
import type { BenchLine } from "../line.js";

const ROUNDS = 10;
const CRD_PATH = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions/giants.example.com";

/**
 * Changes a 1 MB CRD again and again, beside a stream of small applies and one of `/livez`.
 * That route does no work, so its slowest answer bounds the server's event-loop delay.
 */
async function measure({ kubeconfig }: RunningServer) {
  const open = connect(kubeconfig);
  const apply = (path: string, body: string) =>
    expectReply(open, [200, 201], { method: "PATCH", path: `${path}?fieldManager=load`, body });
  const applySmall = (index: number) =>
    apply(
      `/api/v1/namespaces/default/configmaps/config-${index}`,
      JSON.stringify(configMap(index)),
    );
  const ping = () => expectReply(open, [200], { path: "/livez" });
  const [warmUp = "", ...bodies] = Array.from({ length: ROUNDS + 1 }, (_, round) => {
    return JSON.stringify(largeCrd(round));
  });
  await Promise.all([apply(CRD_PATH, warmUp), applySmall(0), ping()]);
  await Promise.all([apply(CRD_PATH, warmUp), applySmall(0), ping()]);

  let isMerging = true;
  async function sample(request: (index: number) => Promise<unknown>): Promise<number[]> {
    const times: number[] = [];
    while (isMerging) {
      const sentAt = performance.now();
      await request(times.length + 1);
      times.push(performance.now() - sentAt);
    }
    return times;
  }
  const samples = Promise.all([sample(ping), sample(applySmall)]);
  const startedAt = performance.now();
  for (const body of bodies) await apply(CRD_PATH, body);
  const mergeMs = (performance.now() - startedAt) / ROUNDS;
  isMerging = false;
  const [pings, applies] = await samples;
  return {
    mergeMs,
    delayMs: Math.max(...pings),
    applyMs: Math.max(...applies),
    applies: applies.length,
  };
}

export async function* whileMergingLargeCrd(): AsyncGenerator<BenchLine> {
  const ours = await withFolder((state) => withServe(state, [], measure));
  const peer = await withFolder((state) => withServe(state, ["--workers", "0"], measure));
  yield {
    case: "large-crd-loop-delay",
    unit: "ms at worst",
    ours: ours.delayMs,
    peer: peer.delayMs,
    peerName: "--workers 0",
    ratio: peer.delayMs / ours.delayMs,
    mergeMs: ours.mergeMs,
    slowestSmallApplyMs: ours.applyMs,
    smallAppliesPerMerge: ours.applies / ROUNDS,
    peerSmallAppliesPerMerge: peer.applies / ROUNDS,
  };
}
