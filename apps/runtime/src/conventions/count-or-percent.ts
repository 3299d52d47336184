/** A number as it is, or a percentage of `total`. */
export function countOrPercent(
  value: number | string | undefined,
  total: number,
  round: (share: number) => number,
): number {
  if (typeof value !== "string") return value ?? 0;
  return round((Number.parseInt(value, 10) * total) / 100);
}
