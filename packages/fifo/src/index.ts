export type { BackoffOptions } from "./backoff.js";
export {
  type FifoEvent,
  type FifoEventKind,
  HistoricalFifo,
  type HistoricalFifoOptions,
} from "./historical-fifo.js";
export type { KeyOptions } from "./options.js";
export type { WaitOptions } from "./waiters.js";
export { WorkQueue, type WorkQueueOptions } from "./work-queue.js";
