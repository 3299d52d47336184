import { type Command, InvalidArgumentError, Option } from "commander";
import { type ExtraAnnotation, parseExtraAnnotation } from "../../rollout/input/annotate.js";
import { examples, nodesOption, outputOption, runs, withTargetOptions } from "../options.js";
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

function annotations(text: string, earlier: readonly ExtraAnnotation[] = []): ExtraAnnotation[] {
  const annotation = parseExtraAnnotation(text);
  if (annotation) return [...earlier, annotation];
  throw new InvalidArgumentError(
    "Write KIND/NAME:KEY=VALUE, such as Secret/db:slipway.dev/create-only=true. NAME may be *.",
  );
}

function filesOption(): Option {
  return new Option("-f, --filename <path...>", "files, folders, or - for stdin");
}

function withSharedOptions(command: Command): Command {
  command
    .option("-n, --namespace <name>", "for objects that name none", namespace)
    .option(
      "--name <name>",
      "the rollout's name, under which its objects are recorded",
      rolloutName,
    )
    .option("--record-namespace <name>", "where that record is (default: as for -n)", namespace);
  return withTargetOptions(withDeletionOptions(command).addOption(timeoutOption()));
}

function withApplyOptions(command: Command): Command {
  return command
    .addOption(filesOption().makeOptionMandatory())
    .option("--prune", "delete what was applied under --name and is no longer in the input")
    .addOption(maxDeletesOption())
    .option("--create-namespace", "create the namespace of -n, and the record's, if absent")
    .addOption(adoptOption())
    .option(
      "--annotate <kind/name:key=value...>",
      "as if the manifest had this annotation",
      annotations,
    )
    .addOption(conflictOption())
    .option("--field-manager <name>", "who owns the applied fields", manager, "slipway");
}

export function addRolloutCommands(program: Command): void {
  const live = new Option("--live <export>", "plan against this export instead of a cluster");
  const base = new Option("--base <path...>", "plan against what these manifests would leave");
  const plan = withApplyOptions(program.command("plan"))
    .description("show what apply would do, and change nothing")
    .addOption(live.conflicts(["state", "kubeconfig", "context"]))
    .addOption(base.conflicts(["live", "state", "kubeconfig", "context"]))
    .option("--rehearse", "also run it in memory, to find workloads that would never be ready")
    .option("--summary", "list what needs attention and what changes, without diffs")
    .option("--exit-code", "exit with 3 if anything would change")
    .addOption(outputOption("json", "html", "markdown"));
  examples(
    plan,
    "slipway plan -f manifests/ --name shop --prune --context prod",
    "kubectl get all,cm,sa -n shop -o yaml --show-managed-fields > live.yaml",
    "slipway plan -f manifests/ --live live.yaml --exit-code",
    "slipway plan -f manifests/ --base main/manifests/ --name shop --prune -o markdown",
  );
  runs(withSharedOptions(plan), async () => (await import("./plan.js")).plan);

  const apply = withApplyOptions(program.command("apply"))
    .description("apply manifests in dependency order, and wait until they are ready")
    .option("--message <text>", "store this with the revision")
    .addOption(
      new Option("--rollback-on-failure", "if it fails, go back to the last success").conflicts(
        "watch",
      ),
    )
    .option("--watch", "keep running, and repair drift")
    .option("--no-wait", "wait only for objects that others depend on")
    .addOption(nodesOption())
    .addOption(outputOption("json"));
  examples(
    apply,
    "slipway apply -f manifests/",
    "helm template shop chart/ | slipway apply -f - --name shop --prune --context prod",
    "helm template shop chart/ -n shop | slipway apply -f - -n shop --name shop --adopt helm --prune",
  );
  runs(withSharedOptions(apply), async () => (await import("./apply.js")).apply);

  const remove = program
    .command("delete")
    .description("delete a rollout in reverse order, and wait until it is gone")
    .addOption(filesOption().conflicts("name"))
    .option("--dry-run", "show what would be deleted and which hooks would run, and change nothing")
    .addOption(nodesOption())
    .addOption(outputOption("json"));
  examples(remove, "slipway delete --name shop", "slipway delete -f manifests/ --delete-data");
  runs(withSharedOptions(remove), async () => (await import("./delete.js")).remove);
}
