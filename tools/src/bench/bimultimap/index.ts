import { BiMultimap, parseSelector } from "@slipway/bimultimap";
import {
  comparison,
  type Measurement,
  measure,
  memoryPerItem,
  retained,
  runPeer,
  SIZES,
} from "../compare.js";
import type { BenchLine, BenchOptions } from "../line.js";
import { buildGoPeer } from "../measure.js";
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
function measureNewSelectors(index: Index, batches: Service[][]): Promise<Measurement> {
  const step = (service: Service): number => {
    index.putSelector(service, service.selector);
    return index.select(service)?.length ?? 0;
  };
  return measure(batches, step, (service) => index.deleteSelector(service));
}

const CASES: Record<string, (index: Index, input: IndexInput) => Promise<Measurement>> = {
  select: (index, input) => measureNewSelectors(index, input.newSelectors),
  "select-negative": (index, input) => measureNewSelectors(index, input.broadSelectors),
  put: (index, input) => {
    const step = (pod: Pod): number => {
      index.put(pod, pod.labels);
      return index.reverseSelect(pod)?.length ?? 0;
    };
    return measure(input.newObjects, step, (pod) => index.delete(pod));
  },
  read: (index, input) => measure(input.selectors, (service) => index.select(service)?.length ?? 0),
  reverse: (index, input) => measure(input.objects, (pod) => index.reverseSelect(pod)?.length ?? 0),
  parse: (_, input) =>
    measure(input.newSelectors, ({ text }) => parseSelector(text).requirements.length),
};

export async function* run({ wants }: BenchOptions): AsyncIterable<BenchLine> {
  const binary = buildGoPeer("structures");
  const populations = [
    ...SIZES.map((each) => ({ ...each, uniqueLabels: true })),
    // Few distinct label sets are the peer's best case: it scans those, not the objects.
    { size: 10_000, suffix: "shared-labels-10k", uniqueLabels: false },
  ];
  for (const { size, suffix, uniqueLabels } of populations) {
    const nameOf = (kind: string): string => (kind === "parse" ? kind : `${kind}-${suffix}`);
    const cases = Object.entries(CASES).filter(
      ([kind]) => wants(nameOf(kind)) && (kind !== "parse" || suffix === "1k"),
    );
    if (cases.length === 0) continue;

    const input = createInput(size, uniqueLabels);
    const peer = runPeer(binary, ["bimultimap"], { ...input, cases: cases.map(([kind]) => kind) });
    const { value: index, bytes } = retained(() => build(input));
    for (const [kind, measureCase] of cases) {
      const line = comparison(
        nameOf(kind),
        await measureCase(index, input),
        peer.cases[kind],
        PEER,
      );
      if (kind === "parse") yield { ...line, peerName: "apimachinery labels.Parse" };
      else yield { ...line, ...memoryPerItem(size, bytes, peer.bytes.index) };
    }
  }
}
