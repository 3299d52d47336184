/** Remembers the results of a pure function of text. When `capacity` is reached, it starts afresh. */
export function memoize<T extends object>(
  capacity: number,
  compute: (text: string) => T,
): (text: string) => T {
  const results = new Map<string, T>();
  return (text) => {
    let result = results.get(text);
    if (!result) {
      result = compute(text);
      if (results.size === capacity) results.clear();
      results.set(text, result);
    }
    return result;
  };
}
