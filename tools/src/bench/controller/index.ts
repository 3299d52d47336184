// One small controller, on our packages and on controller-runtime, each as a process of its own.
import type { BenchLine, BenchOptions } from "../line.js";
import { COUNT, measureConvergence } from "./converge.js";
import { IMPORT_CASE, measureImport } from "./import-time.js";
import { measureMemory, memoryCase } from "./memory.js";

export async function* run({ wants }: BenchOptions): AsyncIterable<BenchLine> {
  if (wants(IMPORT_CASE)) yield measureImport();
  const titles = ["converge", "requests", "restart"];
  if (titles.some((title) => wants(`${COUNT} objects: ${title}`)))
    yield* await measureConvergence();
  const sizes = [10_000, 100_000].filter((size) => wants(memoryCase(size)));
  if (sizes.length > 0) yield* await measureMemory(sizes);
}
