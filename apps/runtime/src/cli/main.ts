import { createRequire } from "node:module";
import { SlipwayError } from "@slipway/core";
import { Command, CommanderError } from "commander";
import { addCapacityCommands } from "./capacity/commands.js";
import { addInspectCommands } from "./commands/inspect-commands.js";
import { addServeCommand } from "./commands/serve-command.js";
import { EXIT, exitCodeOf } from "./exit.js";
import { examples } from "./options.js";
import { addRolloutCommands } from "./rollout/commands.js";
import { complain } from "./terminal.js";

const { version } = createRequire(import.meta.url)("../../package.json") as { version: string };

/** Runs the `slipway` command and sets the process's exit code. */
export async function main(args: readonly string[]): Promise<void> {
  // A reader that has seen enough, such as `head`, is no reason to stop half way through a rollout.
  for (const stream of [process.stdout, process.stderr]) stream.on("error", () => {});

  const program = new Command("slipway")
    .description("Plan and apply Kubernetes manifests in dependency order, and book capacity.")
    .version(version)
    .showHelpAfterError("Add --help to see the options.")
    .exitOverride();
  examples(program, "slipway apply -f manifests/", "slipway plan -f manifests/ --context prod");
  addRolloutCommands(program);
  addInspectCommands(program);
  addCapacityCommands(program);
  addServeCommand(program);

  try {
    await program.parseAsync(args, { from: "user" });
  } catch (error) {
    process.exitCode = report(error);
  }
}

function report(error: unknown): number {
  if (error instanceof CommanderError) return error.exitCode === 0 ? EXIT.done : EXIT.usage;
  if (!(error instanceof SlipwayError)) complain((error as Error).stack ?? String(error));
  else for (const line of error.message.split("\n")) complain(line);
  return exitCodeOf(error);
}
