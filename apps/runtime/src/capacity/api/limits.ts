/**
 * Of a ledger's entries as JSON. A real cluster stores 1.5 MiB for an object, which leaves room for
 * the pool's spec and its 256 KiB of annotations.
 */
export const MAX_LEDGER_BYTES = 1024 * 1024;

export const MAX_OCCURRENCES = 500;

/** In a pool, a maintenance window or a request. */
export const MAX_RESOURCES = 32;

export const MAX_MAINTENANCE_WINDOWS = 500;

/** From the first window of a booking to the end of its last. */
export const MAX_SPAN_YEARS = 10;

export const MAX_SHARES = 200;

export const MAX_NAMESPACES_IN_SHARE = 100;

/** How many of the Pods that belong to no Job a pool's status names. It counts them all. */
export const MAX_NAMED_PODS = 100;
