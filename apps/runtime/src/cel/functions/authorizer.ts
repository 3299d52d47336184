// `authorizer.group("apps").resource("deployments").check("get").allowed()`, and the like.
import { CelScalar, type CelValue, celMap, celMethod } from "@bufbuild/cel";
import { charge } from "../meter.js";

const { BOOL, DYN, STRING } = CelScalar;

/** What Kubernetes charges, which allows two checks in one expression. */
const WORK_PER_CHECK = 350_000;
const STEPS = [
  "path",
  "group",
  "resource",
  "subresource",
  "namespace",
  "name",
  "fieldSelector",
  "labelSelector",
] as const;

export type Question = Partial<Record<(typeof STEPS)[number] | "verb", string>> & {
  /** Asked about in place of the request's user. */
  account?: { namespace: string; name: string };
};
type Answer = Readonly<{ allowed: boolean; reason?: string }>;
type Chain = Readonly<{ ask(question: Question): Answer; question: Question; answer?: Answer }>;

const chains = new WeakMap<object, Chain>();

export function authorizerValue(chain: Chain): CelValue {
  const value = celMap(new Map());
  chains.set(value, chain);
  return value;
}

function open(value: CelValue): Chain {
  const chain = chains.get(value as object);
  if (!chain) throw new Error("no such overload");
  return chain;
}

function extend(value: CelValue, more: Question): CelValue {
  const { ask, question } = open(value);
  return authorizerValue({ ask, question: { ...question, ...more } });
}

function answerOf(value: CelValue): Answer {
  const { answer } = open(value);
  if (!answer) throw new Error("no such overload");
  return answer;
}

export const authorizerFunctions = [
  ...STEPS.map((step) =>
    celMethod(step, DYN, [STRING], DYN, function (text) {
      return extend(this, { [step]: text });
    }),
  ),
  celMethod("serviceAccount", DYN, [STRING, STRING], DYN, function (namespace, name) {
    return extend(this, { account: { namespace, name } });
  }),
  celMethod("check", DYN, [STRING], DYN, function (verb) {
    charge(WORK_PER_CHECK);
    const chain = open(this);
    return authorizerValue({ ...chain, answer: chain.ask({ ...chain.question, verb }) });
  }),
  celMethod("allowed", DYN, [], BOOL, function () {
    return answerOf(this).allowed;
  }),
  celMethod("reason", DYN, [], STRING, function () {
    return answerOf(this).reason ?? "";
  }),
  // RBAC reports even a missing role as a reason, never as an error.
  celMethod("errored", DYN, [], BOOL, function () {
    answerOf(this);
    return false;
  }),
  celMethod("error", DYN, [], STRING, function () {
    answerOf(this);
    return "";
  }),
];
