export type { Amount, AmountInput } from "./amount.js";
export type { AverageQuery, Stretch } from "./averages.js";
export type { Booking, Demand, Shortfall, SlotQuery } from "./booking.js";
export { type Calculator, dominantCalculator, memoryCalculator } from "./calculators.js";
export { type MergeOperator, NegativeAmountError } from "./merge.js";
export type { Interval } from "./time.js";
export { type MergeOptions, type Step, Timeline, type TimelineOptions } from "./timeline.js";
