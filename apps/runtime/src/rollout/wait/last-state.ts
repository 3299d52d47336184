import { type KubeObject, nameOf, type Resource } from "@slipway/client";
import { Job } from "@slipway/client/kinds";
import { briefly } from "./briefly.js";
import type { WaitContext } from "./context.js";

const REPLAY_LIMIT_MS = 5000;

/**
 * The last state of an object that is gone, as far as it can be learned. With a short TTL a Job can
 * end and go between two looks, so its changes since `known` are replayed from the server's history.
 */
export async function lastStateOf(
  resource: Resource,
  known: KubeObject,
  context: WaitContext,
): Promise<KubeObject> {
  if (resource.kind !== Job.kind || resource.group !== Job.group) return known;
  const { namespace, name } = nameOf(known);
  const { uid, resourceVersion } = known.metadata;
  let last = known;
  async function replay(signal: AbortSignal): Promise<void> {
    const options = { namespace, fieldSelector: `metadata.name=${name}`, resourceVersion, signal };
    for await (const { type, object } of context.cluster.watch(resource, options)) {
      if (object.metadata.uid !== uid) continue;
      last = object;
      if (type === "DELETED") return;
    }
  }
  // Without the right to watch, or with the history gone, its end stays unseen.
  await briefly(REPLAY_LIMIT_MS, context, replay).catch(() => {});
  return last;
}
