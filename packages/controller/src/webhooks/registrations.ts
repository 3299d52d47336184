import type { Kind, KubeObject, Resource } from "@slipway/client";
import {
  CustomResourceDefinition,
  MutatingWebhookConfiguration,
  ValidatingWebhookConfiguration,
} from "@slipway/client/kinds";
import type { Installation } from "../installation.js";
import { resourceName } from "../resources.js";

/** An object that tells the API server where our webhooks are, and whom to trust there. */
type Registration = Readonly<{ kind: Kind; name: string }>;

export type ClientConfig = {
  url?: string;
  service?: { namespace: string; name: string; path?: string };
  caBundle?: string;
};

export function registrationsOf(installation: Installation): Registration[] {
  const { webhookName: name, mutating, validating, converting } = installation;
  const registrations: Readonly<{ kind: Resource; name: string }>[] = converting.map(
    ({ kind }) => ({
      kind: CustomResourceDefinition,
      name: resourceName(kind),
    }),
  );
  if (mutating.length > 0) registrations.push({ kind: MutatingWebhookConfiguration, name });
  if (validating.length > 0) registrations.push({ kind: ValidatingWebhookConfiguration, name });
  return registrations;
}

/** They are parts of the object, not copies. */
export function clientConfigsOf(object: KubeObject): ClientConfig[] {
  type Hook = { clientConfig?: ClientConfig } | undefined;
  const { webhooks = [], spec } = object as {
    webhooks?: Hook[];
    spec?: { conversion?: { webhook?: Hook } };
  };
  return [...webhooks, spec?.conversion?.webhook].flatMap((hook) => hook?.clientConfig ?? []);
}

/** The name that the API server expects in the certificate. */
export function hostOf({ url, service }: ClientConfig): string {
  if (url) return new URL(url).hostname.replace(/^\[|\]$/g, "");
  return `${service?.name}.${service?.namespace}.svc`;
}
