/** Works through the items with a fixed number in hand at once. */
export async function inParallel<Item>(
  items: readonly Item[],
  concurrency: number,
  work: (item: Item, index: number) => Promise<unknown>,
): Promise<void> {
  const queue = items.entries();
  async function drain(): Promise<void> {
    for (const [index, item] of queue) await work(item, index);
  }
  await Promise.all(Array.from({ length: concurrency }, drain));
}
