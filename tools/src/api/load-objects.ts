/** A Deployment of everyday size: about 1.3 kB as applied, and 4 kB as stored. */
export function deployment(name: string, shard: number, version: string): object {
  const selector = { "app.kubernetes.io/name": name };
  const labels = { ...selector, "app.kubernetes.io/part-of": "shop", shard: `s${shard}` };
  const probe = (path: string) => ({ httpGet: { path, port: "http" }, periodSeconds: 5 });
  const app = {
    name: "app",
    image: `shop/api:${version}`,
    args: ["serve", "--port=8080"],
    ports: [
      { name: "http", containerPort: 8080 },
      { name: "metrics", containerPort: 9090 },
    ],
    env: [
      { name: "LOG_LEVEL", value: "info" },
      { name: "POD_NAME", valueFrom: { fieldRef: { fieldPath: "metadata.name" } } },
      { name: "DB_URL", valueFrom: { secretKeyRef: { name: "database", key: "url" } } },
    ],
    resources: { requests: { cpu: "100m", memory: "128Mi" }, limits: { memory: "256Mi" } },
    readinessProbe: probe("/ready"),
    livenessProbe: probe("/live"),
    securityContext: { runAsNonRoot: true, capabilities: { drop: ["ALL"] } },
    volumeMounts: [{ name: "config", mountPath: "/etc/app", readOnly: true }],
  };
  const proxy = {
    name: "proxy",
    image: "nginx:1.27",
    ports: [{ name: "https", containerPort: 8443 }],
  };
  const spec = { containers: [app, proxy], volumes: [{ name: "config", configMap: { name } }] };
  return {
    apiVersion: "apps/v1",
    kind: "Deployment",
    metadata: { name, labels, annotations: { "example.com/team": "payments" } },
    spec: {
      replicas: 3,
      selector: { matchLabels: selector },
      template: { metadata: { labels }, spec },
    },
  };
}

/** About 1 kB as stored, with one label of its own and one that it shares. */
export function configMap(index: number): object {
  const name = `config-${index}`;
  const metadata = { name, labels: { name, team: `t${index % 50}` } };
  return {
    apiVersion: "v1",
    kind: "ConfigMap",
    metadata,
    data: { settings: name.padEnd(500, ".") },
  };
}

/** A CRD of about 1 MB, most of it a schema. */
export function largeCrd(revision: number): object {
  const fields = (count: number, schema: (name: string) => object) => {
    const names = Array.from({ length: count }, (_, index) => `field${index}`);
    return { type: "object", properties: Object.fromEntries(names.map((it) => [it, schema(it)])) };
  };
  const leaf = (name: string) => ({
    type: "string",
    description: `${name} ${revision}`.padEnd(150, "."),
  });
  const openAPIV3Schema = fields(100, () => fields(52, leaf));
  return {
    apiVersion: "apiextensions.k8s.io/v1",
    kind: "CustomResourceDefinition",
    metadata: { name: "giants.example.com" },
    spec: {
      group: "example.com",
      scope: "Cluster",
      names: { kind: "Giant", plural: "giants" },
      versions: [{ name: "v1", served: true, storage: true, schema: { openAPIV3Schema } }],
    },
  };
}
