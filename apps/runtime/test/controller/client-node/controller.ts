// Keeps a ConfigMap with the text of each Greeting, and puts it back if anyone changes it.
import {
  ApiException,
  CoreV1Api,
  CustomObjectsApi,
  type KubeConfig,
  type KubernetesObject,
  makeInformer,
  PatchStrategy,
  setHeaderOptions,
} from "@kubernetes/client-node";
import { WorkQueue } from "@slipway/fifo";

export const GREETINGS = { group: "example.com", version: "v1", plural: "greetings" };

const FIELD_MANAGER = "greeting-controller";
const APPLY = setHeaderOptions("Content-Type", PatchStrategy.ServerSideApply);
const RESTART_DELAY_MS = 1000;

interface Greeting {
  apiVersion: string;
  kind: string;
  metadata: { name: string; namespace: string; uid: string; generation: number };
  spec: { name: string; salutation: string };
}

/** The decision, free of I/O. The owner reference has the ConfigMap deleted with its Greeting. */
export function configMapFor({ apiVersion, kind, metadata, spec }: Greeting) {
  const { name, namespace, uid } = metadata;
  const ownerReferences = [{ apiVersion, kind, name, uid, controller: true }];
  return {
    apiVersion: "v1",
    kind: "ConfigMap",
    metadata: { name, namespace, ownerReferences },
    data: { text: `${spec.salutation}, ${spec.name}!` },
  };
}

/** Runs until the signal aborts. */
export async function runController(config: KubeConfig, signal: AbortSignal): Promise<void> {
  const core = config.makeApiClient(CoreV1Api);
  const custom = config.makeApiClient(CustomObjectsApi);
  const queue = new WorkQueue<string>();

  /** It gets a key, never an event, so it is safe to run twice. */
  async function reconcile(key: string): Promise<void> {
    const [namespace = "", name = ""] = key.split("/");
    const address = { ...GREETINGS, namespace, name };
    const greeting: Greeting = await custom.getNamespacedCustomObject(address);
    const write = { ...address, fieldManager: FIELD_MANAGER, force: true };
    await core.patchNamespacedConfigMap({ ...write, body: configMapFor(greeting) }, APPLY);

    const { apiVersion, kind, metadata } = greeting;
    const body = { apiVersion, kind, status: { observedGeneration: metadata.generation } };
    await custom.patchNamespacedCustomObjectStatus({ ...write, body }, APPLY);
  }

  // A Greeting and its ConfigMap share a name, so an event of either names the key to reconcile.
  const informers = [
    makeInformer(config, "/apis/example.com/v1/greetings", () =>
      custom.listClusterCustomObject(GREETINGS),
    ),
    makeInformer(config, "/api/v1/configmaps", () => core.listConfigMapForAllNamespaces()),
  ];
  const enqueue = ({ metadata }: KubernetesObject) =>
    queue.add(`${metadata?.namespace}/${metadata?.name}`);
  for (const informer of informers) {
    for (const event of ["add", "update", "delete"] as const) informer.on(event, enqueue);
    // client-node's informer stops for good after an error, and reports its own stop as one.
    const restart = () => signal.aborted || informer.start().catch(console.error);
    informer.on("error", () => setTimeout(restart, RESTART_DELAY_MS).unref());
    await informer.start();
  }

  try {
    for await (const key of queue.consume({ signal })) {
      try {
        await reconcile(key);
        queue.forget(key);
      } catch (error) {
        if (error instanceof ApiException && error.code === 404) queue.forget(key);
        else queue.retry(key);
      }
    }
  } catch (error) {
    if (!signal.aborted) throw error;
  } finally {
    queue.shutDown();
    await Promise.all(informers.map((informer) => informer.stop()));
  }
}
