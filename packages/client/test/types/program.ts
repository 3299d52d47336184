// This is compiled, never run. Each expected error must occur, and no other.
import {
  connect,
  type Kind,
  type KubeObject,
  type ObjectHead,
  type ObjectOf,
  type Resource,
  scaleOf,
} from "@slipway/client";
import { ConfigMap, Deployment, Event, Role, Service } from "@slipway/client/kinds";

const cluster = await connect();
const metadata = { name: "a" };

const read = await cluster.get(Deployment, { namespace: "n", name: "a" });
// @ts-expect-error It may be absent.
read.metadata;
if (read) {
  read.metadata.uid satisfies string;
  read.metadata.resourceVersion satisfies string;
  read.status.availableReplicas satisfies number | undefined;
  read satisfies Deployment & KubeObject & ObjectOf<typeof Deployment>;
  await cluster.replace(Deployment, { ...read, spec: { ...read.spec, replicas: 2 } });
  await cluster.apply(Deployment, read);
}
for await (const event of cluster.watch(ConfigMap)) {
  if (event.type !== "BOOKMARK") event.object.data?.key satisfies string | undefined;
}
(await cluster.get(scaleOf(Deployment), "a"))?.spec.replicas satisfies number | undefined;
// @ts-expect-error The server sends null for a Role with no rules.
(await cluster.get(Role, "a"))?.rules satisfies object[] | undefined;
// @ts-expect-error And for a time that is not set.
(await cluster.get(Event, "a"))?.eventTime satisfies string | undefined;

// What is written may be widened, read-only or undefined.
const widened = { ports: [{ port: 80, protocol: "TCP", targetPort: "http" }] };
await cluster.create(Service, { metadata, spec: widened });
const frozen = { ports: [{ port: 80 }] } as const;
await cluster.create(Service, { metadata, spec: frozen, status: undefined });
await cluster.apply(Deployment, { metadata, spec: { replicas: 1 } });
// @ts-expect-error A create needs the required fields.
await cluster.create(Deployment, { metadata, spec: { replicas: 1 } });
// @ts-expect-error A misspelt field.
await cluster.apply(Deployment, { metadata, spec: { replica: 1 } });
// @ts-expect-error A value of the wrong type.
await cluster.create(ConfigMap, { metadata, data: { port: 80 } });

declare const discovered: Resource;
declare const untyped: KubeObject;
(await cluster.create(discovered, untyped)) satisfies KubeObject;
(await cluster.apply(discovered, { metadata, spec: { any: [1] } })).spec;
(await cluster.list(discovered)).items satisfies ObjectOf<Resource>[];

declare const Widget: Kind<ObjectHead & { spec: { size: number } }>;
(await cluster.create(Widget, { metadata, spec: { size: 1 } })).spec.size satisfies number;
