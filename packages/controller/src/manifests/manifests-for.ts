import type { KubeObject } from "@slipway/client";
import { Lease, Secret } from "@slipway/client/kinds";
import { DefinitionError } from "../errors.js";
import { type Installation, installationId, installationOf } from "../installation.js";
import { dnsLabel, flag, integer, listOf, matching, shape, text } from "../options.js";
import { type Controller, plansOf } from "../plan.js";
import { copyOf } from "../resources.js";
import { READ, type Rule } from "../rights.js";
import { webhookUrl } from "../webhooks/options.js";
import { registrationsOf } from "../webhooks/registrations.js";
import { type Account, rolesFor } from "./roles.js";
import { type ConfigFor, crdsFor, webhookConfigurationsFor } from "./webhook-configurations.js";
import { deploymentFor, serviceFor } from "./workload.js";

export interface ManifestOptions {
  /** Of the account, the roles, the Deployment and the Service. */
  readonly name: string;
  /** Where the controller runs. It must exist already. */
  readonly namespace: string;
  /** Its command must call `run`. With a `url`, it may be left out, and the Deployment with it. */
  readonly image?: string | undefined;
  /** Default: 1. */
  readonly replicas?: number | undefined;
  /** Whether the role may hold the Lease, and the Deployment asks for an election. Default: true. */
  readonly leaderElection?: boolean | undefined;
  /** Limits the rights, and the cache of the Deployment, to these namespaces. Default: all. */
  readonly namespaces?: readonly string[] | undefined;
  /** The `id` that `run` is given, if any. */
  readonly id?: string | undefined;
  readonly webhooks?: WebhookAddress | undefined;
}

/** With `caBundle` or `certificateSecret`, certificates are not `run`'s business, nor its role's. */
export type WebhookAddress = Readonly<{
  /** Where the API server reaches a controller outside the cluster. By default it is a Service. */
  url?: string | undefined;
  /** The authority of the certificate that `run` is given, in PEM. */
  caBundle?: string | undefined;
  /** A Secret with `tls.crt` and `tls.key` for the Deployment to mount, as from cert-manager. */
  certificateSecret?: string | undefined;
}>;

const checkOptions = shape(
  { name: dnsLabel, namespace: dnsLabel },
  {
    image: matching("the name of an image", /^\S+$/),
    replicas: integer(0),
    leaderElection: flag,
    namespaces: listOf(dnsLabel, { mayBeEmpty: false }),
    id: installationId,
    webhooks: shape(
      {},
      {
        url: webhookUrl,
        caBundle: matching("PEM", /-BEGIN CERTIFICATE-/),
        certificateSecret: text,
      },
    ),
  },
);

/** Everything that installs these controllers, as plain objects in the order to apply them in. */
export function manifestsFor(
  controllers: readonly Controller[],
  options: ManifestOptions,
): KubeObject[] {
  const plans = plansOf(controllers, "manifestsFor(controllers)");
  checkOptions(options, "manifestsFor()");
  const {
    name,
    namespace,
    image,
    replicas = 1,
    leaderElection = true,
    namespaces,
    webhooks = {},
  } = options;
  if (!webhooks.url) text(image, "manifestsFor().image");
  if (replicas > 1 && !leaderElection) {
    throw new DefinitionError("manifestsFor().replicas", "more than one needs leaderElection.");
  }
  const installation = installationOf(plans, options.id);
  const account = { name, namespace, labels: { "app.kubernetes.io/name": name } };
  const { hasWebhooks } = installation;
  const { url, caBundle, certificateSecret } = webhooks;
  const rules = [
    ...plans.flatMap(({ rights }) => rights),
    ...(leaderElection && plans.some(({ loop }) => loop)
      ? leaseRights(installation, namespace)
      : []),
    ...(hasWebhooks && !caBundle && !certificateSecret
      ? certificateRights(installation, namespace)
      : []),
  ];
  const workload = { replicas, hasWebhooks, leaderElection, namespaces, certificateSecret };
  const configFor = addressing(account, webhooks);
  return copyOf([
    ...crdsFor(installation, configFor),
    { apiVersion: "v1", kind: "ServiceAccount", metadata: account },
    ...rolesFor(rules, account, namespaces),
    ...(hasWebhooks && !url ? [serviceFor(account)] : []),
    ...(image ? [deploymentFor(account, { ...workload, image })] : []),
    ...webhookConfigurationsFor(installation, account, configFor),
  ]) as KubeObject[];
}

/** RBAC cannot limit a plain create to a name. */
function leaseRights({ id }: Installation, namespace: string): Rule[] {
  return [
    { kind: Lease, namespace, verbs: ["create"] },
    { kind: Lease, namespace, verbs: [...READ, "update"], names: [id] },
  ];
}

/** The Secret is created by an apply, which has its name in the path, and so can be limited to it. */
function certificateRights(installation: Installation, namespace: string): Rule[] {
  const names = [installation.webhookName];
  const trusting = registrationsOf(installation).map(({ kind, name }) => {
    return { kind, verbs: [...READ, "update"], names: [name] };
  });
  return [{ kind: Secret, namespace, verbs: [...READ, "create", "patch"], names }, ...trusting];
}

function addressing(
  { name, namespace }: Account,
  { url, caBundle: pem }: WebhookAddress,
): ConfigFor {
  const caBundle = pem && Buffer.from(pem).toString("base64");
  if (url) return (path) => ({ url: url.replace(/\/+$/, "") + path, caBundle });
  return (path) => ({ service: { name, namespace, path }, caBundle });
}
