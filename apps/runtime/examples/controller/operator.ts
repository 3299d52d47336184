// A WebApp is a Deployment, a Service and a Secret, configured by a ConfigMap and listed in DNS.
import { createHash, randomBytes } from "node:crypto";
import type { ObjectMeta, ObjectOf } from "@slipway/client";
import { ConfigMap, Deployment, type DeploymentSpec, Secret, Service } from "@slipway/client/kinds";
import { controller, defineKind } from "@slipway/controller";
import { z } from "zod";

const shared = {
  image: z.string().min(1),
  port: z.int().min(1).max(65_535).default(8080),
  config: z.string().describe("The ConfigMap whose keys become environment variables."),
  host: z.string().optional().describe("The DNS name. By default NAME.NAMESPACE.example.com."),
};

export const WebApp = defineKind({
  group: "example.com",
  version: "v1",
  kind: "WebApp",
  spec: z.object({ ...shared, replicas: z.int().min(0).default(1) }),
  status: z.object({ available: z.int(), url: z.string() }),
  scale: { spec: ".spec.replicas", status: ".status.available" },
  columns: [
    { name: "Ready", jsonPath: '.status.conditions[?(@.type=="Ready")].status' },
    { name: "URL", jsonPath: ".status.url" },
  ],
  rules: [{ path: ".spec.host", rule: "self == oldSelf", message: "cannot be changed" }],

  versions: {
    v1alpha1: {
      spec: z.object({ ...shared, size: z.int().min(0).default(1) }),
      up: ({ spec: { size, ...spec } }) => ({ spec: { ...spec, replicas: size } }),
      down: ({ spec: { replicas, ...spec } }) => ({ spec: { ...spec, size: replicas } }),
    },
  },

  default({ metadata, spec }) {
    // With `generateName` there is no name yet, and the controller's own default applies.
    if (metadata.name) spec.host ??= usualHost(metadata);
  },

  validate({ spec }) {
    const isPinned = /[:@][^/]+$/.test(spec.image) && !spec.image.endsWith(":latest");
    return isPinned ? [] : [{ field: "spec.image", message: "needs a tag other than latest" }];
  },
});

export type WebApp = ObjectOf<typeof WebApp>;

/** Something outside the cluster, which garbage collection cannot clean up. */
export interface Dns {
  set(host: string, target: string): Promise<void>;
  delete(host: string): Promise<void>;
}

function usualHost({ name, namespace }: ObjectMeta): string {
  return `${name}.${namespace}.example.com`;
}

function hostOf(app: WebApp): string {
  return app.spec.host ?? usualHost(app.metadata);
}

/** The decision, free of I/O. The digest of the settings restarts the Pods when they change. */
function deploymentSpec(name: string, spec: WebApp["spec"], config: ConfigMap): DeploymentSpec {
  const labels = { "example.com/webapp": name };
  const settings = JSON.stringify(config.data ?? {});
  const annotations = { "example.com/config": createHash("sha256").update(settings).digest("hex") };
  const container = {
    name: "app",
    image: spec.image,
    ports: [{ name: "http", containerPort: spec.port }],
    envFrom: [{ configMapRef: { name: spec.config } }, { secretRef: { name } }],
  };
  return {
    replicas: spec.replicas,
    selector: { matchLabels: labels },
    template: { metadata: { labels, annotations }, spec: { containers: [container] } },
  };
}

export function webApps(dns: Dns) {
  return controller(WebApp, {
    owns: [Deployment, Service, Secret],
    reads: [ConfigMap],

    async reconcile(app, context) {
      const { name, namespace } = app.metadata;
      const config = await context.get(ConfigMap, app.spec.config);
      if (!config) {
        // Nothing has been applied, so nothing is pruned. Creating the ConfigMap requeues the app.
        const message = `The ConfigMap ${app.spec.config} does not exist.`;
        return { conditions: [{ type: "Ready", status: false, reason: "NoConfig", message }] };
      }

      const secret = await context.get(Secret, name);
      const key = secret?.data?.SESSION_KEY ?? btoa(randomBytes(32).toString("hex"));
      await context.apply(Secret, { metadata: { name }, data: { SESSION_KEY: key } });

      const spec = deploymentSpec(name, app.spec, config);
      const { metadata, status } = await context.apply(Deployment, { metadata: { name }, spec });
      await context.apply(Service, {
        metadata: { name },
        spec: { selector: spec.selector.matchLabels, ports: [{ port: 80, targetPort: "http" }] },
      });
      await dns.set(hostOf(app), `${name}.${namespace}.svc`);

      const { availableReplicas: available = 0, updatedReplicas = 0 } = status;
      const isReady =
        status.observedGeneration === metadata.generation &&
        Math.min(available, updatedReplicas) >= app.spec.replicas;
      return {
        status: { available, url: `http://${hostOf(app)}` },
        conditions: [{ type: "Ready", status: isReady, reason: isReady ? "Available" : "Rolling" }],
      };
    },

    async finalize(app) {
      await dns.delete(hostOf(app));
    },
  });
}
