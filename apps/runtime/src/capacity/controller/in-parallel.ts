/** Enough to fill a commit, and few enough for a real cluster's fair share. */
const CALLS_AT_ONCE = 32;

/** One failure does not hold up the other items. The first is thrown once all have had their turn. */
export async function inParallel<Item>(
  items: readonly Item[],
  visit: (item: Item) => Promise<void>,
): Promise<void> {
  const queue = items.values();
  const failures: unknown[] = [];
  async function work(): Promise<void> {
    for (const item of queue) await visit(item).catch((error) => failures.push(error));
  }
  await Promise.all(Array.from({ length: Math.min(CALLS_AT_ONCE, items.length) }, work));
  if (failures.length > 0) throw failures[0];
}
