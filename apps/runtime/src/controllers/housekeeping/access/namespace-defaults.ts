// What every namespace has: the `default` ServiceAccount and the root CA.
import type { Stored } from "@slipway/client";
import { ConfigMap, Namespace, ServiceAccount } from "@slipway/client/kinds";
import { type Controller, watch } from "@slipway/controller";
import { jsonEqual } from "@slipway/core";
import { create, type Live, NOTHING_TO_DO, replace, type Write } from "../../shared/actions.js";
import { decidingController } from "../../shared/deciding.js";

const ACCOUNT = "default";
const ROOT_CA = "kube-root-ca.crt";
const DESCRIPTION = "kubernetes.io/description";

export function defaultAccount(namespace: string): ServiceAccount {
  return { apiVersion: "v1", kind: "ServiceAccount", metadata: { namespace, name: ACCOUNT } };
}

export function rootCaMap(namespace: string, rootCa: string): ConfigMap {
  const annotations = {
    [DESCRIPTION]:
      "Contains a CA bundle that can be used to verify the kube-apiserver when using internal endpoints such as the internal service IP or kubernetes.default.svc. No other usage is guaranteed across distributions of Kubernetes clusters.",
  };
  const metadata = { namespace, name: ROOT_CA, annotations };
  return { apiVersion: "v1", kind: "ConfigMap", metadata, data: { "ca.crt": rootCa } };
}

function publish(wanted: ConfigMap, live: Stored<ConfigMap> | undefined): Write[] {
  if (!live) return [create(ConfigMap, wanted)];
  const { metadata, data } = live;
  if (jsonEqual(data, wanted.data) && metadata.annotations?.[DESCRIPTION]) return [];
  const annotations = { ...metadata.annotations, ...wanted.metadata.annotations };
  return [
    replace(ConfigMap, { ...live, metadata: { ...metadata, annotations }, data: wanted.data }),
  ];
}

export function namespaceDefaultsController(rootCa: string): Controller {
  const namespaceOf = (name: string) => (object: Live) =>
    object.metadata.name === name ? [{ name: object.metadata.namespace ?? "" }] : [];
  return decidingController(Namespace, {
    name: "namespace-defaults-controller",
    watches: [watch(ServiceAccount, namespaceOf(ACCOUNT)), watch(ConfigMap, namespaceOf(ROOT_CA))],
    decider:
      ({ cache }) =>
      ({ metadata: { name: namespace, deletionTimestamp } }) => {
        if (deletionTimestamp) return NOTHING_TO_DO;
        const published = cache(ConfigMap).get({ namespace, name: ROOT_CA });
        const writes = publish(rootCaMap(namespace, rootCa), published);
        if (cache(ServiceAccount).get({ namespace, name: ACCOUNT })) return { actions: writes };
        return { actions: [create(ServiceAccount, defaultAccount(namespace)), ...writes] };
      },
  });
}
