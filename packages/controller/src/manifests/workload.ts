import { ENVIRONMENT, WEBHOOK_PORT } from "../installation.js";
import type { Account } from "./roles.js";

const HEALTH_PORT = 8081;
const METRICS_PORT = 8080;
/** Enough for the pause before the stop, a whole drain, and freeing the Lease. */
const GRACE_SECONDS = 40;
const CERTIFICATE_FOLDER = "/var/run/slipway/certificate";
/** The user `nonroot` of distroless images. A number lets the kubelet check `runAsNonRoot`. */
const USER = 65_532;

type WorkloadOptions = Readonly<{
  image: string;
  replicas: number;
  hasWebhooks: boolean;
  leaderElection: boolean;
  namespaces: readonly string[] | undefined;
  certificateSecret: string | undefined;
}>;

/** Its Pods meet the `restricted` Pod security standard. */
export function deploymentFor(account: Account, options: WorkloadOptions): object {
  const { image, replicas, hasWebhooks, leaderElection, namespaces, certificateSecret } = options;
  const { name, labels } = account;
  const variables = {
    [ENVIRONMENT.healthPort]: String(HEALTH_PORT),
    [ENVIRONMENT.metricsPort]: String(METRICS_PORT),
    [ENVIRONMENT.leaderElection]: String(leaderElection),
    [ENVIRONMENT.namespaces]: namespaces?.join(","),
    [ENVIRONMENT.certificateFolder]: certificateSecret && CERTIFICATE_FOLDER,
  };
  const ports = {
    health: HEALTH_PORT,
    metrics: METRICS_PORT,
    ...(hasWebhooks && { webhooks: WEBHOOK_PORT }),
  };
  const container = {
    name: "controller",
    image,
    env: Object.entries(variables).flatMap(([name, value]) => (value ? [{ name, value }] : [])),
    ports: Object.entries(ports).map(([name, containerPort]) => ({ name, containerPort })),
    livenessProbe: {
      httpGet: { path: "/healthz", port: "health" },
      timeoutSeconds: 5,
      periodSeconds: 20,
    },
    readinessProbe: {
      httpGet: { path: "/readyz", port: "health" },
      timeoutSeconds: 5,
      periodSeconds: 5,
    },
    // The Service goes on sending calls for a moment after a Pod is told to stop.
    lifecycle: hasWebhooks ? { preStop: { sleep: { seconds: 5 } } } : undefined,
    resources: { requests: { cpu: "50m", memory: "128Mi" } },
    securityContext: { allowPrivilegeEscalation: false, capabilities: { drop: ["ALL"] } },
    volumeMounts: certificateSecret && [
      { name: "certificate", mountPath: CERTIFICATE_FOLDER, readOnly: true },
    ],
  };
  const pod = {
    serviceAccountName: name,
    securityContext: {
      runAsNonRoot: true,
      runAsUser: USER,
      seccompProfile: { type: "RuntimeDefault" },
    },
    terminationGracePeriodSeconds: GRACE_SECONDS,
    containers: [container],
    volumes: certificateSecret && [
      { name: "certificate", secret: { secretName: certificateSecret } },
    ],
  };
  const spec = {
    replicas,
    // Without a Lease, a rolling update would have two Pods at work.
    strategy: leaderElection ? undefined : { type: "Recreate" },
    selector: { matchLabels: labels },
    template: { metadata: { labels }, spec: pod },
  };
  return { apiVersion: "apps/v1", kind: "Deployment", metadata: account, spec };
}

export function serviceFor(account: Account): object {
  const ports = [{ name: "webhooks", port: 443, targetPort: "webhooks" }];
  return {
    apiVersion: "v1",
    kind: "Service",
    metadata: account,
    spec: { selector: account.labels, ports },
  };
}
