// Only compiled, never run.
import { connect, type ObjectOf } from "@slipway/client";
import { ConfigMap, Deployment, Pod } from "@slipway/client/kinds";
import {
  admission,
  type Context,
  controller,
  defineKind,
  manifestsFor,
  type Result,
  run,
  watch,
} from "@slipway/controller";
import { z } from "zod";

const WebApp = defineKind({
  group: "example.com",
  version: "v1",
  kind: "WebApp",
  spec: z.object({
    image: z.string(),
    replicas: z.int().min(0).default(1),
    config: z.string(),
    env: z.record(z.string(), z.string()).optional(),
  }),
  status: z.object({
    available: z.int(),
    phase: z.enum(["Up", "Down"]).optional(),
    pods: z.array(z.object({ state: z.enum(["On", "Off"]) })).optional(),
  }),
});
type WebApp = ObjectOf<typeof WebApp>;

const webApps = controller(WebApp, {
  owns: [Deployment, WebApp],
  reads: [ConfigMap],
  watches: [watch(Pod, (pod) => [pod.spec.nodeName ?? pod.metadata.name])],
  async reconcile(app, context) {
    const replicas: number = app.spec.replicas;
    app.metadata.uid satisfies string;
    app.metadata.namespace satisfies string;
    // @ts-expect-error A misspelt field of the spec.
    app.spec.imgae;
    // @ts-expect-error A status may be absent, and so may each of its fields.
    app.status?.available satisfies number;
    const config = await context.get(ConfigMap, app.spec.config);
    if (!config) return { conditions: [{ type: "Ready", status: "Unknown", reason: "NoConfig" }] };
    if (replicas === 0) return;
    if (replicas === 1) return { status: { phase: "Down" } };
    // @ts-expect-error A misspelt field of a child.
    await context.apply(Deployment, { metadata: { name: "a" }, spec: { replica: 1 } });
    await context.apply(WebApp, { metadata: { name: "b" }, spec: app.spec });
    const live = await context.apply(Deployment, { metadata: { name: "a" }, spec: { replicas } });
    const available = live.status?.availableReplicas ?? 0;
    const ready = { type: "Ready", status: available >= app.spec.replicas, reason: "Replicas" };
    return { status: { available, phase: "Up" }, conditions: [ready], requeueAfter: "1h" };
  },
  async finalize(_app, _context) {},
});

const cluster = await connect();
await run([webApps], { cluster, signal: AbortSignal.abort(), leaderElection: true });
manifestsFor([webApps], { name: "webapps", namespace: "ops", image: "a" })[0]?.metadata.name;
const created = await cluster.create(WebApp, {
  metadata: { name: "a" },
  spec: { image: "a", config: "a" },
});
created.spec.replicas satisfies number;
await cluster.replace(WebApp, created);
// @ts-expect-error A field with no default is required.
await cluster.create(WebApp, { metadata: { name: "a" }, spec: { image: "a" } });
// @ts-expect-error A misspelt field of a write.
await cluster.apply(WebApp, { metadata: { name: "a" }, spec: { image: "a", replica: 1 } });

async function apart(app: WebApp, _context: Context): Promise<Result<WebApp>> {
  return { status: { ...app.status, available: 1 } };
}
controller(WebApp, { reconcile: apart });
controller(WebApp, { async reconcile() {} });
controller(WebApp, { reconcile: () => ({ status: { phase: "Up" } }) });
controller(WebApp, {
  async reconcile() {
    return { status: { phase: "Up" }, conditions: [{ type: "A", status: "True" }] };
  },
});
controller(WebApp, {
  reconcile: async ({ spec }) => ({
    status: { phase: spec.replicas ? "Up" : "Down", pods: [1].map(() => ({ state: "On" })) },
    conditions: ["A"].map((type) => ({ type, status: "Unknown" })),
  }),
});
// @ts-expect-error A value that the enum lacks.
controller(WebApp, { reconcile: async (_app) => ({ status: { phase: "Sideways" } }) });
controller(WebApp, { reconcile: async () => ({}) });
controller(WebApp, { reconcile: () => Promise.reject(new Error("never")) });
controller(WebApp, { reconcile: async () => JSON.parse("{}") });
controller(ConfigMap, { reconcile: ({ data }) => ({ requeueAfter: data?.after }) });
// @ts-expect-error A misspelt option.
controller(WebApp, { own: [Deployment], reconcile() {} });
// @ts-expect-error A misspelt field of the status, alone.
controller(WebApp, { reconcile: async (_app) => ({ status: { availble: 1 } }) });
// @ts-expect-error A misspelt field of the status, beside a good one.
controller(WebApp, { reconcile: async (_app) => ({ status: { available: 1, phaze: "Up" } }) });
// @ts-expect-error A misspelt field of the result.
controller(WebApp, { reconcile: async (_app) => ({ status: { available: 1 }, requeueafter: 1 }) });
// @ts-expect-error A status field of the wrong type.
controller(WebApp, { reconcile: async (_app) => ({ status: { available: "1" } }) });

const Versioned = defineKind({
  group: "example.com",
  version: "v2",
  kind: "Versioned",
  spec: z.object({ replicas: z.int().default(1) }),
  versions: {
    v1: {
      spec: z.object({ size: z.int() }),
      up: ({ spec }) => ({ spec: { replicas: spec.size } }),
      // @ts-expect-error A conversion must give the other version's fields.
      down: ({ spec }) => ({ spec: { sise: spec.replicas } }),
    },
  },
  default(object) {
    // @ts-expect-error Hooks are typed too.
    object.spec.size = 1;
  },
  validate: ({ spec }, { old }) =>
    old && spec.replicas < old.spec.replicas ? "It cannot shrink." : undefined,
});
await cluster.create(Versioned, { metadata: { name: "a" } });
(await cluster.get(Versioned.versions.v1, "a"))?.spec.size satisfies number | undefined;
admission(Pod, { validate: (pod) => pod.spec.containers.map(({ name }) => name) });
