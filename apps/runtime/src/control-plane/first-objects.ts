// The objects that a new cluster has though nobody wrote them, each in its final form.

import type { KubeObject } from "@slipway/client";
import { timestamp } from "@slipway/client";
import type { ClusterRole } from "@slipway/client/kinds";
import { SYSTEM_PRIORITY_CLASSES } from "../admission/plugins/scheduling.js";
import { json as builtinRoles } from "../auth/generated/roles.js";
import { ensureKey, storedKey } from "../auth/stored-keys.js";
import {
  defaultAccount,
  rootCaMap,
} from "../controllers/housekeeping/access/namespace-defaults.js";
import { aggregatedRules } from "../controllers/housekeeping/access/role-aggregation.js";
import { PROVISIONER } from "../controllers/housekeeping/volumes/classes.js";
import { hostsOf, numberToAddress } from "../conventions/ipv4.js";
import { realClock } from "../conventions/real-time.js";
import { NAMESPACE_STORAGE } from "../engine/catalog.js";
import type { Engine } from "../engine/engine.js";
import { type Preset, presetMissing } from "../engine/write/preset.js";
import { createCertificate } from "../server/certificate.js";

const STORAGE_CLASSES = "storageclasses.storage.k8s.io";
/** Endpoints may not be on loopback. This address is reserved for examples, and so leads nowhere. */
const API_SERVER = { ip: "192.0.2.1", port: 6443 };
const API_SERVICE = { namespace: "default", name: "kubernetes" };

/**
 * Stores what kube-apiserver itself creates, unless it is there, and restores the `kubernetes`
 * Service and its endpoints whenever they are deleted.
 */
export async function keepApiServerObjects(engine: Engine): Promise<void> {
  const { serviceRange } = engine.hooks.settings;
  const address = numberToAddress(hostsOf(serviceRange).first);
  const service = apiService(address);
  engine.state.onChange(({ key, current }) => {
    // A commit that fails is reported by the state, and the next start tries again.
    if (!current && key === "default/kubernetes") presetMissing(engine, service).catch(() => {});
  });
  const others = [
    ...rolesAndBindings(),
    ...priorityClasses(),
    ...addressing(serviceRange, address, timestamp(engine.clock.now())),
  ];
  await presetMissing(engine, [...service, ...others.map((object) => ({ object }))]);
}

/**
 * Stores what the controllers would otherwise create in their first moments, and on the first
 * start a default StorageClass. Gives the root CA, in PEM: `givenCa`, or one that is kept with the state.
 */
export async function storeClusterObjects(engine: Engine, givenCa?: string): Promise<string> {
  const { state, clock } = engine;
  if (!storedKey(state, "serving") && state.collection(STORAGE_CLASSES).size === 0) {
    await presetMissing(engine, [{ object: defaultStorageClass(clock.now()) }]);
  }
  // Clients check a certificate by the real time, whatever the cluster's clock says.
  const stored = await ensureKey(state, "serving", () => createCertificate(realClock.now()));
  const cert = givenCa ?? stored.cert;
  const namespaces = state.collection(NAMESPACE_STORAGE).all();
  const objects = namespaces.flatMap(({ name, isDeleting }) =>
    isDeleting ? [] : [defaultAccount(name), rootCaMap(name, cert)],
  );
  await presetMissing(
    engine,
    objects.map((object) => ({ object })),
  );
  return cert;
}

/** The newest default class counts, so this one is a second older than any of the user's. */
function defaultStorageClass(now: number): KubeObject {
  const annotations = { "storageclass.kubernetes.io/is-default-class": "true" };
  return {
    apiVersion: "storage.k8s.io/v1",
    kind: "StorageClass",
    metadata: { name: "slipway", annotations, creationTimestamp: timestamp(now - 1000) },
    provisioner: PROVISIONER,
    reclaimPolicy: "Delete",
    allowVolumeExpansion: true,
    volumeBindingMode: "Immediate",
  };
}

function rolesAndBindings(): KubeObject[] {
  const all: KubeObject[] = JSON.parse(builtinRoles);
  const roles = all.filter(({ kind }) => kind === "ClusterRole") as ClusterRole[];
  for (const role of roles) if (role.aggregationRule) role.rules = aggregatedRules(role, roles);
  return all;
}

function priorityClasses(): KubeObject[] {
  return SYSTEM_PRIORITY_CLASSES.map(({ metadata: { name = "" }, value, description = "" }) => ({
    apiVersion: "scheduling.k8s.io/v1",
    kind: "PriorityClass",
    metadata: { name, generation: 1 },
    value,
    description,
    preemptionPolicy: "PreemptLowerPriority",
  }));
}

function apiService(address: string): Preset[] {
  const https = { name: "https", port: API_SERVER.port, protocol: "TCP" };
  const service = {
    apiVersion: "v1",
    kind: "Service",
    metadata: { ...API_SERVICE, labels: { component: "apiserver", provider: "kubernetes" } },
    spec: {
      ports: [{ ...https, port: 443, targetPort: https.port }],
      clusterIP: address,
      clusterIPs: [address],
      type: "ClusterIP",
      sessionAffinity: "None",
      ipFamilies: ["IPv4"],
      ipFamilyPolicy: "SingleStack",
      internalTrafficPolicy: "Cluster",
    },
    status: { loadBalancer: {} },
  };
  const endpoints = {
    apiVersion: "v1",
    kind: "Endpoints",
    metadata: { ...API_SERVICE, labels: { "endpointslice.kubernetes.io/skip-mirror": "true" } },
    subsets: [{ addresses: [{ ip: API_SERVER.ip }], ports: [https] }],
  };
  const labels = { "kubernetes.io/service-name": API_SERVICE.name };
  const slice = {
    apiVersion: "discovery.k8s.io/v1",
    kind: "EndpointSlice",
    metadata: { ...API_SERVICE, labels, generation: 1 },
    addressType: "IPv4",
    endpoints: [{ addresses: [API_SERVER.ip], conditions: { ready: true } }],
    ports: [https],
  };
  const fields = { "spec.clusterIP": address, "spec.type": "ClusterIP" };
  const claims = [`clusterIP ${address}`];
  return [{ object: service, fields, claims }, { object: endpoints }, { object: slice }];
}

function addressing(range: string, address: string, time: string): KubeObject[] {
  const apiVersion = "networking.k8s.io/v1";
  const message = "Kubernetes Service CIDR is ready";
  const ready = { type: "Ready", status: "True", lastTransitionTime: time, reason: "", message };
  const labels = {
    "ipaddress.kubernetes.io/ip-family": "IPv4",
    "ipaddress.kubernetes.io/managed-by": "ipallocator.k8s.io",
  };
  return [
    {
      apiVersion,
      kind: "ServiceCIDR",
      metadata: { name: "kubernetes" },
      spec: { cidrs: [range] },
      status: { conditions: [ready] },
    },
    {
      apiVersion,
      kind: "IPAddress",
      metadata: { name: address, labels },
      spec: { parentRef: { resource: "services", ...API_SERVICE } },
    },
  ];
}
