import type { KubeObject } from "@slipway/client";
import { isJsonObject, type JsonValue } from "@slipway/core";
import { valueAt } from "../../conventions/value-at.js";
import { ownsField } from "../merge/state.js";
import { selectorOf } from "../objects/fields.js";
import { type Item, JOB, type Member, memberOf } from "../objects/member.js";
import { jobLabelsOf, selectAmong } from "../objects/pods.js";
import { unlessDenied } from "../target/schema-sources.js";
import { RESERVATION } from "./reservations.js";
import { warnOfSuspendedPrerequisites } from "./suspended-prerequisites.js";
import type { AttendantContext, Traits } from "./types.js";

const CAPACITY_MANAGER = "slipway-capacity";
const SUSPEND = ["spec", "suspend"];

/** A Job that a Reservation selects must not start before its window. */
export const jobTraits: Traits = {
  async attend(items, context) {
    const { manager } = context;
    const reserved = await findReservedJobs(items, context);
    await warnOfSuspendedPrerequisites(reserved, context);
    return {
      desired: (item, config, live) =>
        withSuspension(config, live, { isReserved: reserved.has(item), manager }),
      sent: handOver,
    };
  },
};

/** The Jobs that a planned or live Reservation selects. */
async function findReservedJobs(
  items: readonly Item[],
  { cluster, catalog, signal }: AttendantContext,
): Promise<Set<Item>> {
  const jobs = items.filter(({ type }) => type === JOB);
  const reservations = new Map<string, Member>();
  const resource = catalog.findPreferred("slipway.dev", "Reservation");
  const namespaces = new Set(jobs.map(({ ref }) => ref.namespace));
  async function addLive(namespace: string): Promise<void> {
    const listing = resource && cluster.list(resource, { namespace, signal });
    for (const object of (await listing?.catch(unlessDenied))?.items ?? []) {
      const member = memberOf(object, resource);
      reservations.set(member.id, member);
    }
  }
  await Promise.all([...namespaces].map(addLive));
  for (const item of items) if (item.type === RESERVATION) reservations.set(item.id, item);

  const select = selectAmong(jobs, jobLabelsOf);
  return new Set(
    [...reservations.values()].flatMap(({ object, ref }) =>
      select(selectorOf(valueAt(object, "spec", "jobSelector")), ref.namespace),
    ),
  );
}

/**
 * A Job's configuration with the `spec.suspend` that leaves the live one as it is. A reserved Job
 * starts suspended, and stays so until the controller takes the field: dropping it would run the Job.
 */
function withSuspension(
  config: KubeObject,
  live: KubeObject | undefined,
  { isReserved, manager }: Readonly<{ isReserved: boolean; manager: string }>,
): KubeObject {
  if (!live) return isReserved ? withSuspend(config, true) : config;
  const isHandedOver = ownsField(live, CAPACITY_MANAGER, SUSPEND);
  if (ownsField(live, manager, SUSPEND) && (isReserved || isHandedOver)) {
    return withSuspend(config, valueAt(live, ...SUSPEND));
  }
  return isHandedOver ? withSuspend(config, undefined) : config;
}

/** Sharing `spec.suspend` with the controller is not worth a write, but any write gives it up. */
function handOver(config: KubeObject, live: KubeObject | undefined): KubeObject {
  const isHandedOver = live && ownsField(live, CAPACITY_MANAGER, SUSPEND);
  return isHandedOver ? withSuspend(config, undefined) : config;
}

function withSuspend(config: KubeObject, suspend: JsonValue | undefined): KubeObject {
  if (!isJsonObject(config.spec)) return config;
  const { suspend: _, ...spec } = config.spec;
  return { ...config, spec: suspend === undefined ? spec : { ...spec, suspend } };
}
