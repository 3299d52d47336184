import type { Cluster } from "@slipway/client";
import { Secret } from "@slipway/client/kinds";
import { type Clock, jsonEqual, SlipwayError } from "@slipway/core";
import type { Installation } from "../installation.js";
import type { Logger } from "../log.js";
import { ONLY_IF_ABSENT } from "../resources.js";
import { type Certificates, renewed } from "./certificates.js";
import { clientConfigsOf, hostOf, registrationsOf } from "./registrations.js";
import type { KeyPair } from "./x509.js";

const FORMAT = { annotation: "slipway.dev/certificates-format", version: "1" };
const FIELD_MANAGER = "slipway-certificates";

type KeeperOptions = Readonly<{
  cluster: Cluster;
  installation: Installation;
  clock: Clock;
  log: Logger;
  signal: AbortSignal;
  /** Called with the `url` of the webhooks, if they have one, before the API server is told to trust. */
  serve: (pair: KeyPair, url: string | undefined) => Promise<void>;
}>;

/**
 * Makes sure that the Secret has a certificate for the webhooks' addresses, that it is served, and
 * that the API server trusts it. Every replica does this: each write is conditional, so one of them
 * wins, and the others get a `Conflict` and then find its work.
 */
export async function keepCertificate(options: KeeperOptions): Promise<void> {
  const { cluster, installation, signal, log, serve } = options;
  const call = { signal, fieldManager: FIELD_MANAGER, onRetry: giveUp };
  const found = await Promise.all(
    registrationsOf(installation).map(async ({ kind, name }) => {
      const object = await cluster.get(kind, name, call);
      const configs = object ? clientConfigsOf(object) : [];
      if (object && configs.length > 0) return [{ kind, object, configs }];
      log.warn(`No ${kind.kind} ${name} names the webhooks. Apply what manifestsFor() gives.`);
      return [];
    }),
  );
  const registered = found.flat();
  const all = registered.flatMap(({ configs }) => configs);
  if (all.length === 0) return;

  const certificates = await store([...new Set(all.map(hostOf))], options);
  const pair = { cert: certificates["tls.crt"], key: certificates["tls.key"] };
  await serve(pair, all.find(({ url }) => url)?.url);
  const caBundle = Buffer.from(certificates["ca.crt"]).toString("base64");
  for (const { kind, object, configs } of registered) {
    if (configs.every((config) => config.caBundle === caBundle)) continue;
    for (const config of configs) config.caBundle = caBundle;
    await cluster.replace(kind, object, call);
  }
}

/** The caller tries again, and meanwhile lets the controllers start. */
function giveUp(why: string): never {
  throw new SlipwayError("UNAVAILABLE", why);
}

async function store(hosts: readonly string[], options: KeeperOptions): Promise<Certificates> {
  const { cluster, installation, clock, signal, log } = options;
  const name = installation.webhookName;
  const call = { signal, fieldManager: FIELD_MANAGER, force: true, onRetry: giveUp };
  const secret = await cluster.get(Secret, name, call);
  const format = secret?.metadata.annotations?.[FORMAT.annotation];
  if (secret && format !== FORMAT.version) {
    const maker = format ? `a newer release, in the format ${format}` : "another program";
    const advice = 'Delete it, or pass "webhooks.certificate".';
    throw new SlipwayError("UNKNOWN_FORMAT", `The Secret ${name} was made by ${maker}. ${advice}`);
  }
  const stored = mapValues(secret?.data ?? {}, (value) => Buffer.from(value, "base64").toString());
  const certificates = renewed(stored, hosts, clock.now());
  if (jsonEqual({ ...stored, ...certificates }, stored)) return certificates;

  const metadata = {
    name,
    annotations: { [FORMAT.annotation]: FORMAT.version },
    resourceVersion: secret?.metadata.resourceVersion ?? ONLY_IF_ABSENT,
  };
  const data = mapValues(certificates, (value) => Buffer.from(value).toString("base64"));
  await cluster.apply(Secret, { metadata, type: "kubernetes.io/tls", data }, call);
  log.info(`Stored a new certificate in the Secret ${name}.`, { hosts });
  return certificates;
}

function mapValues(fields: Readonly<Record<string, string>>, change: (value: string) => string) {
  return Object.fromEntries(Object.entries(fields).map(([key, value]) => [key, change(value)]));
}
