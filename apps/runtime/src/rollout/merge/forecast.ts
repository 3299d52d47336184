import { type JsonValue, jsonEqual } from "@slipway/core";
import type { Path } from "@slipway/smd-merge";
import { ApplyConflictError, adopt, apply, omit, owners } from "@slipway/smd-merge/kubernetes";
import type { KubeObject, ManagedFieldsEntry } from "../../cluster/object.js";
import type { Conflict, ConflictPolicy } from "../report.js";
import { maskedAt } from "./mask.js";
import { leniently, type Model, modelOf, type SchemaSource, unlessMisfit } from "./model.js";
import { isSameState } from "./state.js";

/** `kubectl`, `kubectl-edit`, `kubectl-patch` and so on. */
const KUBECTL = /^kubectl(-|$)/;

/** Objects are JSON text. */
export type MergeInput = Readonly<{
  config: string;
  live: string;
  manager: string;
  schema?: SchemaSource;
}>;

export type Refusal = Readonly<{ path: string; manager: string }>;

export type ForecastInput = MergeInput &
  Readonly<{
    policy: ConflictPolicy;
    /** Forces the fields that kubectl has changed, whatever the policy. */
    repairs: boolean;
    /** The conflicts that the target has already answered this apply with. */
    refused: readonly Refusal[];
  }>;

export type Forecast = Readonly<{
  /** False also where only the target can tell. */
  isUnchanged: boolean;
  conflicts: readonly Conflict[];
  /** The configuration without the fields that were yielded, if any were. */
  config?: string;
  /** The managed fields to store first, if client-side `kubectl apply` has left any. */
  adopted?: ManagedFieldsEntry[];
}>;

type Clash = {
  path: string;
  elements: Path;
  manager: string;
  live?: JsonValue;
  applied?: JsonValue;
};

/** What applying a configuration to a live object would come to, without asking the target. */
export function forecast(input: ForecastInput): Forecast {
  const { manager, policy, repairs, refused } = input;
  const written: KubeObject = JSON.parse(input.config);
  const model = modelOf(written, input.schema);
  const read: KubeObject = JSON.parse(input.live);
  // A server that has yet to take up a changed CRD still shows the old defaults and fields.
  const stored = (model?.kind?.isCustom && unlessMisfit(() => normalized(read, model))) || read;
  const live = adopt(stored, { manager }) as KubeObject;
  const adopted = live === stored ? undefined : (live.metadata.managedFields ?? []);

  let { merged, clashes } = attempt(live, written, model, manager);
  if (clashes.length === 0 && refused.length > 0) clashes = locate(refused, live, written);
  function resolve({ manager: owner, elements }: Clash): ConflictPolicy {
    if (repairs && KUBECTL.test(owner)) return "force";
    // A field that could not be located cannot be left out.
    return policy === "yield" && elements.length === 0 ? "fail" : policy;
  }
  const conflicts = clashes.map((clash): Conflict => {
    const show = (value: JsonValue | undefined) => maskedAt(written, clash.elements, value);
    const values = { live: show(clash.live), applied: show(clash.applied) };
    return { path: clash.path, owner: clash.manager, ...values, resolution: resolve(clash) };
  });

  const yielded = clashes.filter((it) => resolve(it) === "yield").map(({ elements }) => elements);
  let config: KubeObject | undefined;
  if (yielded.length > 0) {
    config = leniently(model, (schemas) => omit(written, yielded, { schemas })) as KubeObject;
    merged = attempt(live, config, model, manager).merged;
  }
  const isUnchanged = !adopted && merged !== undefined && settlesTo(live, merged, model, manager);
  return { isUnchanged, conflicts, config: config && JSON.stringify(config), adopted };
}

/** A server-side apply, up to where the server would decode and default the result. */
export function merge(live: KubeObject, config: KubeObject, model: Model, how: MergeOptions) {
  const { schemas, kind } = model;
  const { status: _, ...withoutStatus } = config;
  const applied = kind?.resource.hasStatus ? withoutStatus : config;
  const empty = live.metadata.managedFields ? undefined : kind?.empty();
  return apply(live, applied, {
    ...how,
    schemas,
    empty,
    ignore: kind?.resetFields(),
  }) as KubeObject;
}

type MergeOptions = Readonly<{ manager: string; force?: boolean }>;

/** With defaults, canonical quantities and no empty values, as a server stores it. */
export function normalized(object: KubeObject, { kind }: Model): KubeObject {
  if (!kind) return object;
  const decoded = kind.decode(object).object;
  kind.applyDefaults(decoded);
  return decoded;
}

function attempt(live: KubeObject, config: KubeObject, model: Model | undefined, manager: string) {
  const outcome: { merged?: KubeObject; clashes: readonly Clash[] } | undefined = unlessMisfit(
    () => {
      try {
        return { merged: model && merge(live, config, model, { manager }), clashes: [] };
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
function locate(refused: readonly Refusal[], live: KubeObject, config: KubeObject): Clash[] {
  const { managedFields = [] } = live.metadata;
  const byPath = (object: KubeObject) => new Map(owners(object).map((it) => [it.path, it]));
  const stored = byPath(live);
  const wanted = byPath({ ...config, metadata: { ...config.metadata, managedFields } });
  return refused.map(({ path, manager }) => {
    const { elements = [], value } = stored.get(path) ?? {};
    return { path, elements, manager, live: value, applied: wanted.get(path)?.value };
  });
}
