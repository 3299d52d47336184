import { createRequire } from "node:module";
import { SlipwayError } from "@slipway/core";
import { Command, CommanderError } from "commander";
import { addCapacityCommands } from "./capacity/commands.js";
import { addEnvtestCommand } from "./commands/envtest-command.js";
import { addInspectCommands } from "./commands/inspect-commands.js";
import { addServeCommand } from "./commands/serve-command.js";
import { EXIT, exitCodeOf } from "./exit.js";
import { examples } from "./options.js";
import { addRolloutCommands } from "./rollout/commands.js";
import { addHistoryCommands } from "./rollout/history-commands.js";
import { onOutputCut, writeOutput } from "./stdout.js";
import { complain } from "./terminal.js";

const { version } = createRequire(import.meta.url)("../../package.json") as { version: string };

/** Runs the `slipway` command and sets the process's exit code. */
export async function main(args: readonly string[]): Promise<void> {
  onOutputCut(reportCutOutput);
  // With stderr gone there is nowhere to complain, and no reason to stop half way through a rollout.
  process.stderr.on("error", () => {});

  const program = new Command("slipway")
    .description("Ship Kubernetes manifests, serve a control plane for tests, and book capacity.")
    .version(version)
    .showHelpAfterError("Add --help to see the options.")
    .configureOutput({ writeOut: writeOutput })
    .exitOverride();
  examples(program, "slipway apply -f manifests/", "slipway plan -f manifests/ --context prod");
  addRolloutCommands(program);
  addHistoryCommands(program);
  addInspectCommands(program);
  addCapacityCommands(program);
  addServeCommand(program);
  addEnvtestCommand(program);

  try {
    await program.parseAsync(args, { from: "user" });
  } catch (error) {
    process.exitCode = report(error);
  }
}

function reportCutOutput({ message }: Error): void {
  complain(`The output is incomplete (${message}). Check the free space and limits where it goes.`);
  // Last of all, since the command sets its own code when it ends.
  process.once("exit", () => {
    process.exitCode = EXIT.failed;
  });
}

function report(error: unknown): number {
  if (error instanceof CommanderError) return error.exitCode === 0 ? EXIT.done : EXIT.usage;
  if (!(error instanceof SlipwayError)) complain((error as Error).stack ?? String(error));
  else for (const line of error.message.split("\n")) complain(line);
  return exitCodeOf(error);
}
