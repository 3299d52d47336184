import { parseDuration } from "@slipway/core";
import { type Command, InvalidArgumentError, Option } from "commander";
import { wholeNumber } from "../options.js";

function duration(text: string): number {
  const ms = parseDuration(text);
  if (ms) return ms;
  throw new InvalidArgumentError("Give a duration above zero, such as 90s, 5m or 1h30m.");
}

function matching(pattern: RegExp, advice: string): (text: string) => string {
  return (text) => {
    if (pattern.test(text)) return text;
    throw new InvalidArgumentError(advice);
  };
}

export const namespace = matching(
  /^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$/,
  "Use up to 63 lower-case letters, digits and inner dashes.",
);
export const rolloutName = matching(
  /^(?=.{1,200}$)[a-z0-9]+((-+|\.)[a-z0-9]+)*$/,
  "Use up to 200 lower-case letters, digits, and inner dashes or dots.",
);
export const manager = matching(/^\P{C}{1,128}$/u, "Use 1 to 128 printable characters.");

export function timeoutOption(): Option {
  const timeout = new Option("--timeout <duration>", "give up after this long").argParser(duration);
  return timeout.default(duration("5m"), "5m");
}

export function adoptOption(): Option {
  const help = "take over these managers' fields; for helm, its release too";
  const collect = (text: string, earlier: readonly string[] = []) => [...earlier, manager(text)];
  return new Option("--adopt <manager...>", help).argParser(collect);
}

export function conflictOption(): Option {
  const onConflict = new Option("--on-conflict <policy>", "if someone else owns a field");
  return onConflict.choices(["fail", "force", "yield"]).default("fail");
}

export function maxDeletesOption(): Option {
  const limit = new Option("--max-deletes <count>", "write nothing if the prune would delete more");
  return limit.argParser(wholeNumber(0, Number.MAX_SAFE_INTEGER));
}

export function withDeletionOptions(command: Command): Command {
  return command
    .option("--delete-data", "also delete Namespaces, CRDs, volumes, claims and CapacityPools")
    .option("--no-hooks", "run no hooks of Helm or Argo CD");
}
