/** One measured case. Floors, memory and the like are further fields. */
export interface BenchLine {
  case: string;
  unit: string;
  ours: number;
  /** Null where there is nothing to compare with. */
  peer: number | null;
  peerName: string | null;
  /** Above 1 means that we are faster, whatever the unit. */
  ratio: number | null;
  [extra: string]: string | number | boolean | null;
}

/** The fields of a line that has nothing to compare with. */
export const NO_PEER = { peer: null, peerName: null, ratio: null };

export interface BenchOptions {
  /** The folder that holds `vectors/` and `manifests/`. */
  data: string;
  /** Whether the case with this name was asked for. */
  wants(name: string): boolean;
}

export interface BenchSuite {
  run(options: BenchOptions): AsyncIterable<BenchLine>;
}
