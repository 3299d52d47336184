/** Enough to fill a commit, and few enough to leave the pool room for other work. */
const USUAL_LIMIT = 128;

/**
 * Maps the items, with at most `limit` in work at once, and gives the results in their order. One
 * failure does not hold up the other items. The first is thrown once all have had their turn.
 */
export async function inParallel<Item, Result>(
  items: readonly Item[],
  visit: (item: Item) => Promise<Result>,
  limit = USUAL_LIMIT,
): Promise<Result[]> {
  const queue = items.entries();
  const results: Result[] = [];
  const failures: unknown[] = [];
  async function work(): Promise<void> {
    for (const [index, item] of queue) {
      try {
        results[index] = await visit(item);
      } catch (error) {
        failures.push(error);
      }
    }
  }
  await Promise.all(Array.from({ length: Math.min(limit, items.length) }, work));
  if (failures.length > 0) throw failures[0];
  return results;
}
