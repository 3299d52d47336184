import { type Amounts, amountsOf, podAmounts, show } from "../../conventions/amounts.js";
import { joinErrors } from "../../conventions/join-errors.js";
import type {
  LimitRange,
  LimitRangeItem,
  PersistentVolumeClaim,
  Pod,
} from "../../structs/generated/types.js";
import { CREATE_OR_UPDATE, type Plugin, type PluginContext } from "./plugin.js";

type Usage = Readonly<{ requests: Amounts; limits: Amounts }>;

const COMMON = {
  operations: CREATE_OR_UPDATE,
  reads: "limitranges",
  isIdle: ({ others }: { others: number }) => others === 0,
};

function setDefaults(pod: Pod, range: LimitRange): void {
  const items = (range.spec.limits ?? []).filter(({ type }) => type === "Container");
  const sides = [
    ["requests", "request", Object.assign({}, ...items.map((it) => it.defaultRequest))],
    ["limits", "limit", Object.assign({}, ...items.map((it) => it.default))],
  ] as const;
  const lists = { container: pod.spec.containers, "init container": pod.spec.initContainers };
  const notes: string[] = [];
  for (const [noun, containers] of Object.entries(lists)) {
    for (const { name, resources } of containers ?? []) {
      for (const [side, word, defaults] of sides) {
        const missing = Object.keys(defaults).filter((it) => resources[side]?.[it] === undefined);
        if (missing.length === 0) continue;
        resources[side] = { ...defaults, ...resources[side] };
        notes.push(`${missing.sort().join(", ")} ${word} for ${noun} ${name}`);
      }
    }
  }
  if (notes.length === 0) return;
  const note = `LimitRanger plugin set: ${notes.join("; ")}`;
  pod.metadata.annotations = { ...pod.metadata.annotations, "kubernetes.io/limit-ranger": note };
}

function* problemsOf(item: LimitRangeItem, { requests, limits }: Usage): Generator<string> {
  const { type } = item;
  const request = { word: "request", amounts: requests };
  const limit = { word: "limit", amounts: limits };
  // The first side of each bound must be given. A claim has only requests.
  const bounds = [
    { name: "minimum", list: item.min, sign: -1n, sides: [request, limit] },
    {
      name: "maximum",
      list: item.max,
      sign: 1n,
      sides: type === "PersistentVolumeClaim" ? [request] : [limit, request],
    },
  ];
  for (const { name, list, sign, sides } of bounds) {
    for (const [resource, bound] of amountsOf(list)) {
      const lead = `${name} ${resource} usage per ${type} is ${show(bound)}`;
      const problems = sides.map(({ word, amounts }, index) => {
        const given = amounts.get(resource);
        if (!given) return index === 0 && `${lead}.  No ${word} is specified`;
        return sign * (given.nano - bound.nano) > 0n && `${lead}, but ${word} is ${show(given)}`;
      });
      const problem = problems.find(Boolean);
      if (problem) yield problem;
    }
  }
  for (const [resource, bound] of amountsOf(item.maxLimitRequestRatio)) {
    const lead = `${resource} max limit to request ratio per ${type} is ${show(bound)}, but`;
    const [low, high] = [requests.get(resource)?.nano, limits.get(resource)?.nano];
    if (!low) yield `${lead} no request is specified or request is 0`;
    else if (!high) yield `${lead} no limit is specified or limit is 0`;
    else if (high * 10n ** 9n > bound.nano * low)
      yield `${lead} provided ratio is ${(Number(high) / Number(low)).toFixed(6)}`;
  }
}

/** `usages` are by the type of limit that they are held to. */
function check<T>(usages: Map<string, Usage[]>, { others, refuse }: PluginContext<T>): void {
  for (const { spec } of others<LimitRange>()) {
    const problems = (spec.limits ?? []).flatMap((item) =>
      (usages.get(item.type) ?? []).flatMap((usage) => [...problemsOf(item, usage)]),
    );
    const why = joinErrors(problems);
    if (why) throw refuse(why);
  }
}

export const podLimits: Plugin<Pod> = {
  ...COMMON,
  storages: ["pods"],
  subresources: ["", "resize"],
  // An ordinary update cannot change a Pod's resources.
  isIdle: ({ others, facts }) =>
    others === 0 || (facts.operation === "UPDATE" && facts.subresource === ""),
  mutate(pod, { others }) {
    for (const range of others<LimitRange>()) setDefaults(pod, range);
  },
  validate({ spec }, context) {
    const containers = [...(spec.containers ?? []), ...(spec.initContainers ?? [])].map(
      ({ resources }) => ({
        requests: amountsOf(resources.requests),
        limits: amountsOf(resources.limits),
      }),
    );
    const whole = { requests: podAmounts(spec, "requests"), limits: podAmounts(spec, "limits") };
    check(new Map(Object.entries({ Container: containers, Pod: [whole] })), context);
  },
};

export const claimLimits: Plugin<PersistentVolumeClaim> = {
  ...COMMON,
  storages: ["persistentvolumeclaims"],
  validate({ spec }, context) {
    if (context.old?.metadata.deletionTimestamp) return;
    const usage = { requests: amountsOf(spec.resources.requests), limits: new Map() };
    check(new Map([["PersistentVolumeClaim", [usage]]]), context);
  },
};
