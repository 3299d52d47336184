import type { Command } from "commander";
import { examples, outputOption, runs, withTargetOptions } from "../options.js";

export function addInspectCommands(program: Command): void {
  const get = program
    .command("get")
    .description("show one object, or list those of a kind")
    .argument("<kind>", "a kind, plural or short name, such as deploy; KIND/NAME; or all")
    .argument("[name]", "show only this object")
    .option("-n, --namespace <name>", "look in this namespace")
    .option("-A, --all-namespaces", "look in every namespace")
    .option("-l, --selector <selector>", "list only objects with these labels")
    .addOption(outputOption("json", "yaml"));
  examples(
    get,
    "slipway get all -n shop",
    "slipway get deployments -A -l tier=web",
    "slipway get deploy web -n shop -o json",
  );
  runs(withTargetOptions(get), async () => (await import("./get.js")).get);

  const blame = program
    .command("blame")
    .description("show each field of an object with its owners, and when they last wrote")
    .argument("<kind/name>", "the object, such as deploy/web")
    .argument("[name]", "the name, if it does not follow a slash")
    .option("-n, --namespace <name>", "look in this namespace")
    .option("--status", "show the fields of the status too")
    .addOption(outputOption("json"));
  examples(blame, "slipway blame deployment/web -n shop");
  runs(withTargetOptions(blame), async () => (await import("./blame.js")).blame);
}
