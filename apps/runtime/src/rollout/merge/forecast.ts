import type { KubeObject, ManagedFieldsEntry } from "@slipway/client";
import { type JsonValue, jsonEqual } from "@slipway/core";
import type { Path } from "@slipway/smd-merge";
import { ApplyConflictError, omit, owners } from "@slipway/smd-merge/kubernetes";
import { covers, type YieldPath } from "../objects/yield-paths.js";
import type { Conflict, ConflictPolicy } from "../report.js";
import { withAdoptedFields } from "./adoption.js";
import { type Leftover, leftoversOf } from "./leftovers.js";
import { maskedAt } from "./mask.js";
import { type MergeInput, merge, normalized, type Ownership } from "./merge.js";
import { leniently, type Model, modelOf, unlessMisfit } from "./model.js";
import { valueAtPath, withValueAt } from "./path-values.js";
import { isSameState } from "./state.js";

/** `kubectl`, `kubectl-edit`, `kubectl-patch` and so on. */
const KUBECTL = /^kubectl(-|$)/;

/** A conflict as the target's 409 names it. */
export type ReportedConflict = Readonly<{ path: string; manager: string }>;

export type ForecastRules = Ownership &
  Readonly<{
    onConflict: ConflictPolicy;
    /** These are yielded, whatever the policy. */
    yields: readonly YieldPath[];
    /** Forces the other fields that kubectl has changed, whatever the policy. */
    repairs: boolean;
    /** The conflicts that the target has already answered this apply with. */
    reported: readonly ReportedConflict[];
  }>;

export type Forecast = Readonly<{
  /** False also where only the target can tell. */
  isUnchanged: boolean;
  conflicts: readonly Conflict[];
  /** The configuration to apply, if it is not the one that was given. */
  config?: string;
  /** The managed fields to store first, if some are adopted. */
  adopted?: ManagedFieldsEntry[];
  leftovers: readonly Leftover[];
}>;

type Clash = {
  path: string;
  elements: Path;
  manager: string;
  live?: JsonValue;
  applied?: JsonValue;
};

/** What applying a configuration to a live object would come to, without asking the target. */
export function forecast(input: MergeInput & ForecastRules): Forecast {
  const { manager, reported } = input;
  const written: KubeObject = JSON.parse(input.config);
  const model = modelOf(written, input.schema);
  const read: KubeObject = JSON.parse(input.live);
  // A server that has yet to take up a changed CRD still shows the old defaults and fields.
  const stored = (model?.kind?.isCustom && unlessMisfit(() => normalized(read, model))) || read;
  const live = withAdoptedFields(stored, input);
  const adopted = live === stored ? undefined : live.metadata.managedFields;

  const first = attempt(live, written, model, manager);
  const found = first.clashes.length === 0 ? locate(reported, live, written) : first.clashes;
  const forcedMerge = (config: KubeObject) => attempt(live, config, model, manager, true).merged;
  const equal = found.length > 0 ? equalOnceStored(found, forcedMerge(written), model) : [];
  const clashes = found.filter((clash) => !equal.includes(clash));
  const conflicts = clashes.map((clash): Conflict => {
    const show = (value: JsonValue | undefined) => maskedAt(written, clash.elements, value);
    const values = { live: show(clash.live), applied: show(clash.applied) };
    return { path: clash.path, owner: clash.manager, ...values, resolution: resolve(clash, input) };
  });

  const yielded = clashes.filter((clash) => resolve(clash, input) === "yield");
  const config = amended(written, equal, yielded, model);
  const merged = found.length === 0 ? first.merged : forcedMerge(config);
  const takesNothing = yielded.length === clashes.length;
  const isUnchanged =
    !adopted && takesNothing && merged !== undefined && settlesTo(live, merged, model, manager);
  const leftovers =
    model && merged && unlessMisfit(() => leftoversOf({ live, config, merged, manager }, model));
  const text = config === written ? undefined : JSON.stringify(config);
  return { isUnchanged, conflicts, config: text, adopted, leftovers: leftovers ?? [] };
}

function resolve({ manager: owner, elements }: Clash, rules: ForecastRules): ConflictPolicy {
  // A field that could not be located cannot be left out.
  const isLocated = elements.length > 0;
  if (isLocated && rules.yields.some((path) => covers(path, elements))) return "yield";
  if (rules.repairs && KUBECTL.test(owner)) return "force";
  return rules.onConflict === "yield" && !isLocated ? "fail" : rules.onConflict;
}

/**
 * A server compares before it normalises, so `cpu: 1` clashes with the stored `"1"`, and so does an
 * atomic list that leaves out a default.
 */
function equalOnceStored(
  clashes: readonly Clash[],
  forced: KubeObject | undefined,
  model: Model | undefined,
): Clash[] {
  const stored = forced && model && unlessMisfit(() => normalized(forced, model));
  if (!stored) return [];
  return clashes.filter(
    ({ elements, live, applied }) =>
      live !== undefined && applied !== undefined && jsonEqual(valueAtPath(stored, elements), live),
  );
}

/** Equal values are spelt as they are stored, which shares them. Yielded ones are left out. */
function amended(
  written: KubeObject,
  equal: readonly Clash[],
  yielded: readonly Clash[],
  model: Model | undefined,
): KubeObject {
  let config = written;
  for (const { elements, live = null } of equal) {
    config = withValueAt(config, elements, live) as KubeObject;
  }
  if (yielded.length === 0) return config;
  const paths = yielded.map(({ elements }) => elements);
  return leniently(model, (schemas) => omit(config, paths, { schemas })) as KubeObject;
}

function attempt(
  live: KubeObject,
  config: KubeObject,
  model: Model | undefined,
  manager: string,
  force = false,
) {
  const outcome: { merged?: KubeObject; clashes: readonly Clash[] } | undefined = unlessMisfit(
    () => {
      try {
        return { merged: model && merge(live, config, model, { manager, force }), clashes: [] };
      } catch (error) {
        if (error instanceof ApplyConflictError) return { clashes: error.conflicts };
        throw error;
      }
    },
  );
  return outcome ?? { clashes: [] };
}

function settlesTo(
  live: KubeObject,
  merged: KubeObject,
  model: Model | undefined,
  manager: string,
) {
  const isLive = (next: KubeObject) =>
    isSameState(live, next, manager) && jsonEqual(live.status, next.status);
  if (isLive(merged)) return true;
  return model !== undefined && unlessMisfit(() => isLive(normalized(merged, model))) === true;
}

/** Managed fields lead from a path that a server has printed to its values, with no schema. */
function locate(
  reported: readonly ReportedConflict[],
  live: KubeObject,
  config: KubeObject,
): Clash[] {
  if (reported.length === 0) return [];
  const { managedFields = [] } = live.metadata;
  const byPath = (object: KubeObject) => new Map(owners(object).map((it) => [it.path, it]));
  const stored = byPath(live);
  const wanted = byPath({ ...config, metadata: { ...config.metadata, managedFields } });
  return reported.map(({ path, manager }) => {
    const { elements = [], value } = stored.get(path) ?? {};
    return { path, elements, manager, live: value, applied: wanted.get(path)?.value };
  });
}
