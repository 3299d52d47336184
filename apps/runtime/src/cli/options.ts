import { type Command, InvalidArgumentError, Option } from "commander";
import { MAX_NODES } from "../control-plane/node-count.js";

export const DEFAULT_STATE = ".slipway";

export type TargetFlags = Readonly<{
  state?: string;
  kubeconfig?: string;
  context?: string;
  workers?: number;
  nodes?: number;
}>;

/** Runs a command, and gives its exit code. */
type Runner<Flags> = (flags: Flags, ...args: string[]) => Promise<number>;

/** Sets what a command does. Its code is imported only if it is run, which keeps start-up short. */
export function runs<Flags>(command: Command, load: () => Promise<Runner<Flags>>): void {
  command.action(async () => {
    const run = await load();
    process.exitCode = await run(command.opts() as Flags, ...command.args);
  });
}

export function examples(command: Command, ...lines: string[]): void {
  const heading = lines.length === 1 ? "Example" : "Examples";
  command.addHelpText("after", `\n${heading}:\n${lines.map((line) => `  ${line}`).join("\n")}`);
}

export function wholeNumber(min: number, max: number): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && min <= Number(text) && Number(text) <= max) return Number(text);
    throw new InvalidArgumentError(`Give a whole number from ${min} to ${max}.`);
  };
}

/** An unset shell variable must not quietly choose another target. */
function notEmpty(text: string): string {
  if (text === "") throw new InvalidArgumentError("It may not be empty.");
  return text;
}

export function stateOption(): Option {
  const help = `the embedded control plane's folder (default: ${DEFAULT_STATE})`;
  return new Option("--state <dir>", help).argParser(notEmpty);
}

export function workersOption(): Option {
  const help = "worker threads; 0 does everything on the main thread (default: 2 to 4, by cores)";
  return new Option("--workers <count>", help).argParser(wholeNumber(0, 64));
}

export function nodesOption(): Option {
  const help = "run controllers, a scheduler and this many simulated Nodes; the state remembers it";
  return new Option("--nodes <count>", help)
    .argParser(wholeNumber(0, MAX_NODES))
    .conflicts(["kubeconfig", "context"]);
}

export function withClusterOptions(command: Command): Command {
  return command
    .option("--kubeconfig <file>", "use the real cluster in this kubeconfig", notEmpty)
    .option("--context <name>", "use the real cluster of this context", notEmpty)
    .addOption(workersOption());
}

/** The options that give `TargetFlags`. */
export function withTargetOptions(command: Command): Command {
  return withClusterOptions(command.addOption(stateOption().conflicts(["kubeconfig", "context"])));
}

export function outputOption(...formats: string[]): Option {
  return new Option("-o, --output <format>", "print this instead of text").choices(formats);
}
