import { parseDuration } from "@slipway/core";
import { type Command, InvalidArgumentError, Option } from "commander";
import { type ExtraAnnotation, parseExtraAnnotation } from "../../rollout/input/annotate.js";
import {
  examples,
  nodesOption,
  outputOption,
  runs,
  wholeNumber,
  withTargetOptions,
} from "../options.js";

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

const namespace = matching(
  /^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$/,
  "Use up to 63 lower-case letters, digits and inner dashes.",
);
const rolloutName = matching(
  /^(?=.{1,200}$)[a-z0-9]+((-+|\.)[a-z0-9]+)*$/,
  "Use up to 200 lower-case letters, digits, and inner dashes or dots.",
);
const manager = matching(/^\P{C}{1,128}$/u, "Use 1 to 128 printable characters.");

function managers(text: string, earlier: readonly string[] = []): string[] {
  return [...earlier, manager(text)];
}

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
  const timeout = new Option("--timeout <duration>", "give up after this long").argParser(duration);
  command
    .option("-n, --namespace <name>", "for objects that name none", namespace)
    .option(
      "--name <name>",
      "the rollout's name, under which its objects are recorded",
      rolloutName,
    )
    .option("--record-namespace <name>", "where that record is (default: as for -n)", namespace)
    .option("--delete-data", "also delete Namespaces, CRDs, volumes, claims and CapacityPools")
    .option("--no-hooks", "run no hooks of Helm or Argo CD")
    .addOption(timeout.default(duration("5m"), "5m"));
  return withTargetOptions(command);
}

function withApplyOptions(command: Command): Command {
  const onConflict = new Option("--on-conflict <policy>", "if someone else owns a field");
  return command
    .addOption(filesOption().makeOptionMandatory())
    .option("--prune", "delete what was applied under --name and is no longer in the input")
    .option(
      "--max-deletes <count>",
      "write nothing if the prune would delete more",
      wholeNumber(0, Number.MAX_SAFE_INTEGER),
    )
    .option("--create-namespace", "create the namespace of -n, and the record's, if absent")
    .option(
      "--adopt <manager...>",
      "take over these managers' fields; for helm, its release too",
      managers,
    )
    .option(
      "--annotate <kind/name:key=value...>",
      "as if the manifest had this annotation",
      annotations,
    )
    .addOption(onConflict.choices(["fail", "force", "yield"]).default("fail"))
    .option("--field-manager <name>", "who owns the applied fields", manager, "slipway");
}

export function addRolloutCommands(program: Command): void {
  const live = new Option("--live <export>", "plan against this export instead of a cluster");
  const plan = withApplyOptions(program.command("plan"))
    .description("show what apply would do, and change nothing")
    .addOption(live.conflicts(["state", "kubeconfig", "context"]))
    .option("--exit-code", "exit with 3 if anything would change")
    .addOption(outputOption("json", "html"));
  examples(
    plan,
    "slipway plan -f manifests/ --name shop --prune --context prod",
    "kubectl get all,cm,sa -n shop -o yaml --show-managed-fields > live.yaml",
    "slipway plan -f manifests/ --live live.yaml --exit-code",
  );
  runs(withSharedOptions(plan), async () => (await import("./plan.js")).plan);

  const apply = withApplyOptions(program.command("apply"))
    .description("apply manifests in dependency order, and wait until they are ready")
    .option("--message <text>", "store this with the revision")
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
