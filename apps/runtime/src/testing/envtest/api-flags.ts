// The flags that decide what the API serves, and what it makes of a write.
import { getOwn } from "@slipway/core";
import {
  type ApiSettings,
  DEFAULT_PLUGINS,
  DEFAULT_SETTINGS,
  type PluginName,
  type Span,
} from "../../conventions/api-settings.js";
import { hostsOf, numberToAddress } from "../../conventions/ipv4.js";
import type { ApiServerFlag, ApiServerFlags } from "./flag-tables.js";
import { parseBoolean, refuseFlag } from "./flags.js";
import { FEATURE_GATES } from "./generated/feature-gates.js";

/** They admit everything while the feature gates are at their defaults. */
const IDLE_PLUGINS = [
  "AlwaysAdmit",
  "ClusterTrustBundleAttest",
  "MutatingAdmissionPolicy",
  "PodTopologyLabels",
];

/** Off by default in Kubernetes, and absent here. */
const ABSENT_PLUGINS = [
  "AlwaysDeny",
  "AlwaysPullImages",
  "DenyServiceExternalIPs",
  "EventRateLimit",
  "ExtendedResourceToleration",
  "ImagePolicyWebhook",
  "LimitPodHardAntiAffinityTopology",
  "NamespaceAutoProvision",
  "NamespaceExists",
  "NodeRestriction",
  "PodNodeSelector",
  "PodTolerationRestriction",
];

/** They concern only kubelets, the scheduler, logs, or how the server does what clients see. */
const UNOBSERVABLE_GATES =
  /^(Kubelet|Scheduler|Windows|Logging|CPUManager|TopologyManager|GracefulNodeShutdown)|^(APIResponseCompression|APIServerTracing|APIServingWithRoutine|ConcurrentWatchObjectDecode|ContextualLogging|DetectCacheInconsistency|ListFromCacheSnapshot|SizeBasedListCostEstimate)$/;

const MIN_PREFIX = 12;
const MAX_PREFIX = 29;

export function settingsOf(flags: ApiServerFlags): ApiSettings {
  checkFeatureGates(flags);
  return {
    serviceRange: serviceRangeOf(flags.text("service-cluster-ip-range") ?? "10.0.0.0/24"),
    nodePorts: nodePortsOf(flags.text("service-node-port-range")),
    plugins: pluginsOf(flags),
  };
}

function serviceRangeOf(text: string): string {
  const [, address = "", bits] = /^(\d{1,3}(?:\.\d{1,3}){3})\/(\d+)$/.exec(text) ?? [];
  const isAddress = address.split(".").every((part) => Number(part) < 256);
  if (!isAddress || !(MIN_PREFIX <= Number(bits) && Number(bits) <= MAX_PREFIX)) {
    const advice = `Give one IPv4 range, from /${MIN_PREFIX} to /${MAX_PREFIX}.`;
    throw refuseFlag("service-cluster-ip-range", `Slipway cannot honour "${text}". ${advice}`);
  }
  return `${numberToAddress(hostsOf(text).first - 1)}/${Number(bits)}`;
}

function nodePortsOf(text: string | undefined): Span {
  if (text === undefined) return DEFAULT_SETTINGS.nodePorts;
  const [, start, sign, end = start] = /^(\d+)(?:([-+])(\d+))?$/.exec(text) ?? [];
  const first = Number(start);
  const last = sign === "+" ? first + Number(end) : Number(end);
  if (1 <= first && first <= last && last <= 65535) return { first, last };
  throw refuseFlag("service-node-port-range", `"${text}" is not a range such as 30000-32767.`);
}

function pluginsOf(flags: ApiServerFlags): ApiSettings["plugins"] {
  const plugins = { ...DEFAULT_PLUGINS };
  const disabled = flags.list("disable-admission-plugins") ?? [];
  for (const flag of ["disable-admission-plugins", "enable-admission-plugins"] as const) {
    const isOn = flag === "enable-admission-plugins";
    for (const name of flags.list(flag) ?? []) {
      if (isOn && disabled.includes(name)) {
        throw refuseFlag(flag, `${name} is also in --disable-admission-plugins.`);
      }
      if (Object.hasOwn(plugins, name)) plugins[name as PluginName] = isOn;
      else if (!ABSENT_PLUGINS.includes(name) && !IDLE_PLUGINS.includes(name)) {
        throw refuseFlag(flag, `Kubernetes 1.34 has no plugin ${name}.`);
      }
    }
  }
  // NamespaceLifecycle refuses all that NamespaceExists would.
  const isImplied = (name: string) => name === "NamespaceExists" && plugins.NamespaceLifecycle;
  const absent = (flags.list("enable-admission-plugins") ?? []).filter(
    (name) => ABSENT_PLUGINS.includes(name) && !isImplied(name),
  );
  if (absent.length === 0) return plugins;
  throw refuseFlag("enable-admission-plugins", `Slipway does not have ${absent.join(", ")}.`);
}

/** Of `a=true,b=false`. The last value of a key counts, and a key alone is true. */
function switchesOf(flags: ApiServerFlags, flag: ApiServerFlag): Map<string, boolean> {
  const entries = (flags.list(flag) ?? []).map((item) => {
    const [key = "", text] = item.split("=").map((part) => part.trim());
    const value = parseBoolean(text || "true");
    if (value === undefined) throw refuseFlag(flag, `in ${item}, "${text}" is not true or false.`);
    return [key, value] as const;
  });
  return new Map(entries);
}

function checkFeatureGates(flags: ApiServerFlags): void {
  for (const [key, value] of switchesOf(flags, "feature-gates")) {
    const name = key.replace(/^(kube)?:/, "");
    const standard = getOwn(FEATURE_GATES, name);
    if (standard === undefined) {
      throw refuseFlag("feature-gates", `Kubernetes 1.34 has no gate ${name}.`);
    }
    // Unlike the other gates, this one turns its kind off when it is false.
    const isStandard = value === standard && name !== "AllBeta";
    if (isStandard || UNOBSERVABLE_GATES.test(name)) continue;
    const why = `Slipway cannot honour ${name}=${value}: it has the defaults of Kubernetes 1.34.`;
    throw refuseFlag("feature-gates", why);
  }
}

/** Those of the `served` API versions that `--runtime-config` turns off. All of them are stable. */
export function withheldVersions(flags: ApiServerFlags, served: readonly string[]): string[] {
  const entries = [...switchesOf(flags, "runtime-config")];
  const switches = new Map(entries.map(([key, isOn]) => [key.replace(/^(api)?\/v1$/, "v1"), isOn]));
  const refuse = (why: string) => refuseFlag("runtime-config", why);
  for (const [key, isOn] of switches) {
    const isServed = served.includes(key.split("/", 2).join("/"));
    if (isOn && !isServed && key !== "api/ga") {
      throw refuse(`Slipway cannot honour ${key}=true: it serves no alpha or beta API.`);
    }
    if (!isOn && isServed && !served.includes(key)) {
      throw refuse(`Slipway cannot honour ${key}=false: it turns off only whole versions.`);
    }
  }
  const isOnUnasked = switches.get("api/ga") ?? switches.get("api/all") ?? true;
  const withheld = served.filter((version) => !(switches.get(version) ?? isOnUnasked));
  if (withheld.includes("v1")) throw refuse("Slipway cannot turn off the core API. Add v1=true.");
  return withheld;
}
