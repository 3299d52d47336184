import type { DependencyGraph } from "@slipway/dep-tree";
import { groupBy } from "../../conventions/group-by.js";
import type { Rollout } from "../input/rollout.js";
import { type Moment, type Occasion, phaseAt, runsOn } from "../objects/hook.js";
import {
  CRD,
  definedType,
  type HookItem,
  type Item,
  NAMESPACE,
  runsToCompletion,
} from "../objects/member.js";
import { applyOrder, prerequisitesIn, restrict } from "../order/order.js";

/** Objects that are applied together, in their order. A stage starts when the one before has succeeded. */
export type Stage = DependencyGraph<Item>;

/** What one run applies, and when. */
export type Agenda = Readonly<{
  before: readonly Stage[];
  /** The ordinary objects, and the hooks that go among them. */
  main: Stage;
  after: readonly Stage[];
  onFailure: readonly Stage[];
  /** The hooks that do not run, each with the reason. */
  skipped: ReadonlyMap<Item, string>;
  /** The objects that something waits for until they are ready. */
  prerequisites: ReadonlySet<Item>;
}>;

/** Why no hook runs under `--no-hooks`. */
export const NO_HOOKS = "--no-hooks was given";

type AgendaOptions = Readonly<{
  occasion: Occasion;
  /** Why no hook runs, if none does. */
  whyNoHooks?: string;
  /** Gives a hook with `generateName` its name for this run. */
  nameHook?: (hook: HookItem) => HookItem;
}>;

/** Throws a `ManifestError` if the order that the hooks state is impossible. */
export function agendaOf(
  rollout: Rollout,
  { occasion, whyNoHooks, nameHook = (it) => it }: AgendaOptions,
): Agenda {
  const skipped = new Map<Item, string>();
  for (const item of rollout.hooks) {
    const why = runsOn(item.hook, occasion) ? whyNoHooks : whyNotOn(occasion, item);
    if (why) skipped.set(item, why);
  }
  const hooksAt = (moment: Moment): HookItem[] =>
    rollout.hooks.flatMap((item) => {
      const phase = skipped.has(item) ? undefined : phaseAt(item.hook, moment, occasion);
      return phase ? nameHook({ ...item, hook: { ...item.hook, phases: [phase] } }) : [];
    });
  const ids = new Set([...rollout.items, ...rollout.hooks].map(({ id }) => id));
  const staged = (hooks: readonly HookItem[]) =>
    inSteps(hooks).map((step) => applyOrder<Item>(step, ids).graph);

  const first = hooksAt("before");
  const during = hooksAt("during");
  const last = hooksAt("after");
  const foundations = new Set(rollout.items.filter(isFoundationOf(first)));
  const rest = rollout.items.filter((item) => !foundations.has(item));
  const isAsPrepared = during.length === 0 && foundations.size === 0;
  const main = isAsPrepared ? rollout.graph : applyOrder([...rest, ...during], ids).graph;
  const before = [
    ...(foundations.size > 0 ? [restrict(rollout.graph, foundations)] : []),
    ...staged(first),
  ];
  // Argo CD runs PostSync hooks only once all is healthy. Helm waits only if it is asked to.
  const awaitsAll = last.some(({ hook }) => hook.tool === "argo");
  const prerequisites = awaitsAll ? new Set<Item>(main) : prerequisitesIn(main);
  return {
    before,
    main,
    after: staged(last),
    onFailure: staged(hooksAt("failure")),
    skipped,
    prerequisites,
  };
}

/** An agenda of these objects alone. */
export function agendaWithoutHooks(main: Stage): Agenda {
  return {
    before: [],
    main,
    after: [],
    onFailure: [],
    skipped: new Map(),
    prerequisites: prerequisitesIn(main),
  };
}

/** The stages of a run that succeeds, in order. */
export function stagesOf({ before, main, after }: Agenda): Stage[] {
  return [...before, main, ...after];
}

/** Everything that the agenda may apply, in order. */
export function itemsOn({ before, main, after, onFailure }: Agenda): Item[] {
  return [...before, main, ...after, ...onFailure].flatMap((stage) => [...stage]);
}

/** Gives a test for the Namespaces and CRDs without which these hooks cannot be stored. */
export function isFoundationOf(
  hooks: readonly Item[],
): (member: Pick<Item, "type" | "ref" | "object">) => boolean {
  const namespaces = new Set(hooks.map(({ ref }) => ref.namespace));
  const types = new Set(hooks.map(({ type }) => type));
  return (member) =>
    (member.type === NAMESPACE && namespaces.has(member.ref.name)) ||
    (member.type === CRD && types.has(definedType(member)));
}

function whyNotOn(occasion: Occasion, { hook }: HookItem): string {
  const isEverRun = hook.phases.some(({ occasions }) => occasions.length > 0);
  if (!isEverRun) return "it never runs";
  const article = occasion === "install" || occasion === "upgrade" ? "an" : "a";
  return `this is ${article} ${occasion}`;
}

/**
 * By weight. Within one, whatever Jobs and Pods may need goes first. Those follow: all at once for
 * Argo CD, and one at a time by name for Helm.
 */
function inSteps(hooks: readonly HookItem[]): HookItem[][] {
  const turnOf = (item: HookItem): string => {
    if (!runsToCompletion(item)) return "";
    return item.hook.tool === "argo" ? " " : `${item.ref.name} ${item.id}`;
  };
  const sorted = hooks.toSorted(
    (a, b) => a.hook.weight - b.hook.weight || compareText(turnOf(a), turnOf(b)),
  );
  return [...groupBy(sorted, (item) => `${item.hook.weight} ${turnOf(item)}`).values()];
}

function compareText(a: string, b: string): number {
  return Number(a > b) - Number(a < b);
}
