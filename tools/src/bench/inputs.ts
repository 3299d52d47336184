/** A repeatable source of integers in `[0, bound)`: the Lehmer generator of Park and Miller. */
export function seededRandom(): (bound: number) => number {
  let state = 1;
  return (bound) => {
    state = (state * 48_271) % 2_147_483_647;
    return state % bound;
  };
}

export function times<T>(count: number, create: (index: number) => T): T[] {
  return Array.from({ length: count }, (_, index) => create(index));
}

export function inBatches<T>(items: readonly T[], size: number): T[][] {
  return times(Math.ceil(items.length / size), (at) => items.slice(at * size, (at + 1) * size));
}
