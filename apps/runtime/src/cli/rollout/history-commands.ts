import { type Command, Option } from "commander";
import {
  examples,
  nodesOption,
  outputOption,
  runs,
  wholeNumber,
  withTargetOptions,
} from "../options.js";
import {
  adoptOption,
  conflictOption,
  manager,
  maxDeletesOption,
  namespace,
  rolloutName,
  timeoutOption,
  withDeletionOptions,
} from "./shared-options.js";

/** The options that say which rollout is meant. */
function withRecordOptions(command: Command): Command {
  command
    .requiredOption("--name <name>", "the rollout's name", rolloutName)
    .option("-n, --namespace <name>", "where its record is", namespace)
    .option("--record-namespace <name>", "the same, and it goes before -n", namespace)
    .addOption(timeoutOption());
  return withTargetOptions(command);
}

export function addHistoryCommands(program: Command): void {
  const list = program
    .command("list")
    .description("list the named rollouts, each with its newest revision")
    .option("-n, --namespace <name>", "those whose record is in this namespace", namespace)
    .option("-A, --all-namespaces", "look in every namespace")
    .addOption(timeoutOption())
    .addOption(outputOption("json"));
  examples(list, "slipway list -A --context prod");
  runs(withTargetOptions(list), async () => (await import("./history.js")).list);

  const history = withRecordOptions(program.command("history"))
    .description("list the revisions of a rollout, oldest first")
    .addOption(outputOption("json"));
  examples(history, "slipway history --name shop -n shop");
  runs(history, async () => (await import("./history.js")).history);

  const status = withRecordOptions(program.command("status"))
    .description("compare the newest revision with the cluster; exit 3 if drifted, 1 if not ready")
    .addOption(outputOption("json"));
  examples(status, "slipway status --name shop -n shop");
  runs(status, async () => (await import("./status.js")).status);

  const to = new Option("--to <revision>", "default: the last success before the current one");
  const rehearse = new Option("--rehearse", "with --dry-run, also run it in memory");
  const rollback = withDeletionOptions(withRecordOptions(program.command("rollback")))
    .description("apply an earlier revision and prune, as a new revision")
    .addOption(to.argParser(wholeNumber(1, Number.MAX_SAFE_INTEGER)))
    .option("--dry-run", "show its plan, and change nothing")
    .addOption(rehearse.conflicts("wait"))
    .option("--summary", "with --dry-run, leave the diffs out")
    .option("--exit-code", "with --dry-run, exit with 3 if anything would change")
    .option("--message <text>", "store this with the new revision")
    .option("--no-wait", "wait only for objects that others depend on")
    .addOption(maxDeletesOption())
    .addOption(adoptOption())
    .addOption(conflictOption())
    .option(
      "--field-manager <name>",
      "who owns the fields (default: as in the current revision)",
      manager,
    )
    .addOption(nodesOption())
    .addOption(outputOption("json", "html", "markdown"));
  examples(
    rollback,
    "slipway rollback --name shop -n shop --dry-run",
    "slipway rollback --name shop -n shop --to 4 --context prod",
  );
  runs(rollback, async () => (await import("./rollback.js")).rollback);
}
