import { type Clock, messageOf } from "@slipway/core";

export type LogLevel = "info" | "warn" | "error";

export type LogEntry = Readonly<{
  level: LogLevel;
  /** RFC 3339, by the run's clock. */
  time: string;
  msg: string;
  controller?: string;
  key?: string;
  /** What was thrown. */
  error?: unknown;
  [field: string]: unknown;
}>;

export type Logger = Readonly<Record<LogLevel, (message: string, fields?: object) => void>>;

export function createLogger(write: (entry: LogEntry) => void, clock: Clock): Logger {
  const at = (level: LogLevel) => (msg: string, fields?: object) =>
    write({ level, time: new Date(clock.now()).toISOString(), msg, ...fields });
  return { info: at("info"), warn: at("warn"), error: at("error") };
}

/** A logger that adds these fields to each entry. */
export function withFields(logger: Logger, fixed: object): Logger {
  const at = (level: LogLevel) => (msg: string, fields?: object) =>
    logger[level](msg, { ...fixed, ...fields });
  return { info: at("info"), warn: at("warn"), error: at("error") };
}

/** One line of JSON on stderr. Only an error with no code of its own needs its stack. */
export function printEntry({ error, ...entry }: LogEntry): void {
  const stack = error instanceof Error && !("code" in error) ? error.stack : undefined;
  const cause = error === undefined ? "" : messageOf(error);
  const line = { ...entry, error: entry.msg.includes(cause) ? undefined : cause, stack };
  process.stderr.write(`${JSON.stringify(line)}\n`);
}
