// What admission runs in the pool.
import type { KubeObject } from "@slipway/client";
import type { JsonObject } from "@slipway/core";
import { generateName } from "../engine/worker/write/create.js";
import { runWrite } from "../engine/worker/write/run-write.js";
import type { Reviewer, WriteJob } from "../engine/worker/write/write-job.js";
import type { WriteOutcome, WriteTask } from "../engine/write/write-request.js";
import { type Attributes, type Facts, forbiddenWrite } from "./attributes.js";
import type { Plugin, PluginContext } from "./plugins/plugin.js";
import { PLUGINS } from "./plugins/table.js";
import type { PolicyInput } from "./policies/catalog.js";
import { namespaceOf, optionsOf, parseShared, rbacOf } from "./view.js";

export { applyPatch, prepareCall } from "./webhooks/payloads.js";

/** The objects of a write as JSON text, for webhooks. */
export type Seen = Readonly<{ object?: string; old?: string; options: JsonObject }>;

export type ReviewInput = Readonly<{
  task: WriteTask;
  facts: Facts;
  /** Indexes into `PLUGINS`, each with the JSON of the objects that it reads, by name. */
  plugins: readonly Readonly<{ index: number; others: ReadonlyMap<string, string> }>[];
  policies: PolicyInput | undefined;
  /** `mutate` stops after the mutating plugins, and `settle` starts there. */
  part: "whole" | "mutate" | "settle";
  /** Whether to report the settled object. `mutate` always reports the staged one. */
  reports: boolean;
}>;

let enforcement: Promise<typeof import("./policies/enforce.js")> | undefined;

/** A write with its plugins and policies. */
export async function review(input: ReviewInput): Promise<WriteOutcome & { seen?: Seen }> {
  const { task, facts, policies, part } = input;
  let seen: Seen | undefined;

  function attributesOf(
    object: KubeObject | undefined,
    { live: old }: WriteJob,
    deletion?: object,
  ): Attributes {
    const options = optionsOf(task.request, facts, deletion);
    return { ...facts, object, old, options };
  }

  function report({ object, old, options }: Attributes): void {
    seen = { object: JSON.stringify(object), old: JSON.stringify(old), options };
  }

  function* pluginsFor(
    attributes: Attributes,
    job: WriteJob,
  ): Generator<[Plugin<unknown>, PluginContext<unknown>]> {
    for (const { index, others } of input.plugins) {
      const context = {
        ...attributes,
        namespaceLabels: namespaceOf(facts)?.metadata.labels ?? {},
        others: <Other>() => Array.from(others.values(), (json) => parseShared(json) as Other),
        other<Other>(name: string) {
          const json = others.get(name);
          return json === undefined ? undefined : (parseShared(json) as Other);
        },
        generateName: (prefix: string) => generateName(prefix, job.context),
        roles: () => rbacOf(facts),
        warn: job.context.warn,
        refuse: (why: string) => forbiddenWrite(attributes, why),
      };
      yield [PLUGINS[index] as Plugin<unknown>, context];
    }
  }

  const reviewer: Reviewer = {
    mutate(object, job) {
      if (part === "settle") return object;
      const attributes = attributesOf(object, job);
      for (const [plugin, context] of pluginsFor(attributes, job)) plugin.mutate?.(object, context);
      if (part === "whole") return object;
      report(attributes);
      return undefined;
    },
    async validate(object, job, deletion) {
      const attributes = attributesOf(object, job, deletion);
      for (const [plugin, context] of pluginsFor(attributes, job))
        await plugin.validate?.(object, context);
      if (policies) {
        enforcement ??= import("./policies/enforce.js");
        await (await enforcement).enforcePolicies(policies, attributes, job.context.warn);
      }
      if (input.reports) report(attributes);
    },
  };
  return { ...(await runWrite(task, reviewer)), seen };
}
