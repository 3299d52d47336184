import { BiMultimap, parseSelector } from "@slipway/bimultimap";
import {
  compare,
  memoryPerItem,
  retained,
  type Sampler,
  SIZES,
  sampler,
  summarised,
} from "../compare.js";
import type { BenchOptions } from "../line.js";
import { buildGoPeer } from "../measure.js";
import { startPeer } from "../peer.js";
import { createInput, type IndexInput, type Pod, type Service } from "./input.js";

type Index = BiMultimap<Pod, Service>;

const PEER = { peerName: "Kubernetes BiMultimap", unit: "µs", nanosPerUnit: 1000 };

function build({ objects, selectors }: IndexInput): Index {
  const index: Index = new BiMultimap();
  for (const service of selectors.flat()) index.putSelector(service, service.selector);
  for (const pod of objects.flat()) index.put(pod, pod.labels);
  return index;
}

/** Puts a selector and reads its matches. */
function newSelectors(index: Index, batches: Service[][]): Sampler {
  const step = (service: Service): number => {
    index.putSelector(service, service.selector);
    return index.select(service)?.length ?? 0;
  };
  return sampler(batches, step, (service) => index.deleteSelector(service));
}

const CASES: Record<string, (index: Index, input: IndexInput) => Sampler> = {
  select: (index, input) => newSelectors(index, input.newSelectors),
  "select-negative": (index, input) => newSelectors(index, input.broadSelectors),
  put: (index, input) => {
    const step = (pod: Pod): number => {
      index.put(pod, pod.labels);
      return index.reverseSelect(pod)?.length ?? 0;
    };
    return sampler(input.newObjects, step, (pod) => index.delete(pod));
  },
  read: (index, input) => sampler(input.selectors, (service) => index.select(service)?.length ?? 0),
  reverse: (index, input) => sampler(input.objects, (pod) => index.reverseSelect(pod)?.length ?? 0),
  parse: (_, input) =>
    sampler(input.newSelectors, ({ text }) => parseSelector(text).requirements.length),
};

export const run = summarised(async function* ({ wants }: BenchOptions) {
  const binary = buildGoPeer("structures");
  const populations = [
    ...SIZES.map((each) => ({ ...each, uniqueLabels: true })),
    // Few distinct label sets are the peer's best case: objects with equal labels share their matches.
    ...SIZES.map(({ size, suffix }) => {
      return { size, suffix: `shared-labels-${suffix}`, uniqueLabels: false };
    }),
  ];
  for (const { size, suffix, uniqueLabels } of populations) {
    const nameOf = (kind: string): string => (kind === "parse" ? kind : `${kind}-${suffix}`);
    const cases = Object.entries(CASES).filter(
      ([kind]) => wants(nameOf(kind)) && (kind !== "parse" || suffix === "1k"),
    );
    if (cases.length === 0) continue;

    const input = createInput(size, uniqueLabels);
    const { value: index, bytes } = retained(() => build(input));
    const peer = await startPeer(binary, ["bimultimap"], input);
    try {
      for (const [kind, samplerOf] of cases) {
        const line = await compare(nameOf(kind), samplerOf(index, input), peer.sampler(kind), PEER);
        if (kind === "parse") yield { ...line, peerName: "apimachinery labels.Parse" };
        else yield { ...line, ...memoryPerItem(size, bytes, peer.bytes.index) };
      }
    } finally {
      peer.close();
    }
  }
});
