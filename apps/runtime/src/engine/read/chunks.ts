const MAX_ITEMS = 100;
const MAX_BYTES = 512 * 1024;

/**
 * Cuts work into pieces that are small enough for writes to get their turn in between, and for a
 * client that has stopped reading to hold little. A piece has at least one item, however large.
 */
export function* chunks<Item>(
  items: readonly Item[],
  bytesOf: (item: Item) => number,
): Generator<Item[]> {
  let chunk: Item[] = [];
  let bytes = 0;
  for (const item of items) {
    bytes += bytesOf(item);
    if (chunk.push(item) < MAX_ITEMS && bytes < MAX_BYTES) continue;
    yield chunk;
    chunk = [];
    bytes = 0;
  }
  if (chunk.length > 0) yield chunk;
}
