// The older Endpoints object of a Service.
import type { Stored } from "@slipway/client";
import { type EndpointSubset, Endpoints } from "@slipway/client/kinds";
import { jsonEqual } from "@slipway/core";
import { create, replace, saysTheSame, type Write } from "../../shared/actions.js";
import { type Backend, type BackendGroup, type LiveService, labelsFrom } from "./backends.js";

const MAX_ADDRESSES = 1000;
const OVER_CAPACITY = "endpoints.kubernetes.io/over-capacity";
const MANAGED_BY = "endpoints.kubernetes.io/managed-by";
const MANAGER = "endpoint-controller";

export function isManaged({ metadata }: Endpoints): boolean {
  return metadata.labels?.[MANAGED_BY] === MANAGER;
}

export function decideEndpoints(
  service: LiveService,
  groups: readonly BackendGroup[],
  live: Stored<Endpoints> | undefined,
): Write[] {
  const { subsets, isTruncated } = subsetsOf(service, groups);
  const labels = { ...labelsFrom(service), [MANAGED_BY]: MANAGER };
  const { [OVER_CAPACITY]: wasTruncated, ...others } = live?.metadata.annotations ?? {};
  const annotations = isTruncated ? { ...others, [OVER_CAPACITY]: "truncated" } : others;
  if (!live) {
    const { namespace, name } = service.metadata;
    return [create(Endpoints, { metadata: { namespace, name, labels, annotations }, subsets })];
  }
  const isCurrent =
    saysTheSame(live.subsets, subsets) &&
    jsonEqual(live.metadata.labels, labels) &&
    Boolean(wasTruncated) === isTruncated;
  const metadata = { ...live.metadata, labels, annotations };
  return isCurrent ? [] : [replace(Endpoints, { ...live, metadata, subsets })];
}

function subsetsOf({ spec }: LiveService, groups: readonly BackendGroup[]) {
  // Only a headless Service may have no ports, and then lists its Pods without any.
  const reachable = groups.filter(({ ports }) => ports.length > 0 || !spec.ports);
  const listed = reachable
    .flatMap(({ backends }) => backends)
    .filter(({ terminating }) => !terminating || spec.publishNotReadyAddresses);
  // Beyond the limit, those that are not ready are the first to be left out.
  listed.sort((a, b) => Number(b.ready) - Number(a.ready) || byAddress(a, b));
  const kept = new Set(listed.slice(0, MAX_ADDRESSES));

  const subsets = reachable.flatMap(({ ports, backends }): EndpointSubset[] => {
    const members = backends.filter((it) => kept.has(it)).sort(byAddress);
    const addresses = members.flatMap(({ ready, address }) => (ready ? address : []));
    const notReadyAddresses = members.flatMap(({ ready, address }) => (ready ? [] : address));
    return members.length > 0 ? [{ addresses, notReadyAddresses, ports }] : [];
  });
  return { subsets, isTruncated: listed.length > MAX_ADDRESSES };
}

/** Pods on the host's network share an address, so their names break a tie. */
function byAddress({ address: a }: Backend, { address: b }: Backend): number {
  if (a.ip !== b.ip) return a.ip < b.ip ? -1 : 1;
  return (a.targetRef?.name ?? "") < (b.targetRef?.name ?? "") ? -1 : 1;
}
