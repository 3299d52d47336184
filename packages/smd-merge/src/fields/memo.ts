/** Both bounds are far above what the kinds of a cluster need, and keep a memo within a few MB. */
const MAX_ENTRIES = 8192;
const MAX_TEXT_LENGTH = 128;

/** Remembers a pure function of short texts. It starts afresh when it is full. */
export function memoized<Result>(compute: (text: string) => Result): (text: string) => Result {
  const known = new Map<string, Result>();
  return (text) => {
    if (text.length > MAX_TEXT_LENGTH) return compute(text);
    let result = known.get(text);
    if (result === undefined) {
      result = compute(text);
      if (known.size === MAX_ENTRIES) known.clear();
      known.set(text, result);
    }
    return result;
  };
}
