const BATCH_SIZE = 128;

/** Maps every value, with a bound on how many are in work at once. */
export async function inBatches<T, R>(values: readonly T[], work: (value: T) => Promise<R>) {
  const results: R[] = [];
  for (let start = 0; start < values.length; start += BATCH_SIZE) {
    results.push(...(await Promise.all(values.slice(start, start + BATCH_SIZE).map(work))));
  }
  return results;
}
