// These kinds are checked and stored. No request is throttled.
import type {
  FlowcontrolV1Subject,
  FlowSchema,
  LimitedPriorityLevelConfiguration,
  NonResourcePolicyRule,
  PolicyRulesWithSubjects,
  PriorityLevelConfiguration,
  QueuingConfiguration,
  ResourcePolicyRule,
} from "../../../structs/generated/types.js";
import type { Field, TextRule } from "../../../validation/field.js";
import { dnsLabel, dnsSubdomain, faults } from "../../../validation/names.js";
import { countsSpec, filling, type Group, IGNORES_METADATA, type Rules } from "../rules.js";

const COMMON = { ...countsSpec, statusIgnores: IGNORES_METADATA };
const VERBS = "create delete deletecollection get list patch proxy update watch".split(" ");
const SUBJECT_FIELDS = { Group: "group", ServiceAccount: "serviceAccount", User: "user" } as const;
const MAX_PRECEDENCE = 10_000;
const MAX_QUEUES = 10_000_000;
/** A request's queues are dealt from one hash of this size. */
const HASH_BITS = 60;

/** Gives the items that still need a check: none, if there is a wildcard. */
function namedItems(list: string[] | null | undefined, noun: string, field: Field): string[] {
  if (!list?.includes("*")) return list ?? [];
  if (list.length > 1) field.invalid(list, `if '*' is present, must not specify other ${noun}`);
  return [];
}

function validateVerbs(verbs: string[] | null, field: Field): void {
  field.present(verbs, "verbs must contain at least one value");
  const isKnown = (verb: string) => VERBS.includes(verb);
  if (!namedItems(verbs, "verbs", field).every(isKnown)) field.notSupported(verbs, VERBS);
}

function validateResourceRule(rule: ResourcePolicyRule, field: Field): void {
  validateVerbs(rule.verbs, field.at("verbs"));
  for (const [name, noun] of [
    ["apiGroups", "api group"],
    ["resources", "resource"],
  ] as const) {
    field.at(name).present(rule[name], `resource rules must supply at least one ${noun}`);
    namedItems(rule[name], `${noun}s`, field.at(name));
  }
  const place = field.at("namespaces");
  if (!rule.clusterScope) {
    const detail = "resource rules that are not cluster scoped must supply at least one namespace";
    place.present(rule.namespaces, detail);
  }
  const names = namedItems(rule.namespaces, "namespaces", place);
  field.each("namespaces", names, (name, item) => item.follows(name, dnsLabel));
}

const pathFaults = faults(
  [/^$/, "must not be empty"],
  [/^[^/]/, "must start with slash"],
  [/ /, "must not contain white-space"],
  [/\/\//, "must not contain double slash"],
  [/\*.|[^/]\*/s, "wildcard can only do suffix matching"],
);
const urlPath: TextRule = (path) => pathFaults(path).slice(0, 1);

function validateUrlRule({ verbs, nonResourceURLs: urls }: NonResourcePolicyRule, field: Field) {
  validateVerbs(verbs, field.at("verbs"));
  const place = field.at("nonResourceURLs");
  place.present(urls, "nonResourceURLs must contain at least one value");
  const paths = namedItems(urls, "non-resource URLs", place);
  field.each("nonResourceURLs", paths, (path, item) => item.follows(path, urlPath));
}

function validateSubject(subject: FlowcontrolV1Subject, field: Field): void {
  if (!field.passes(() => field.at("kind").oneOf(subject.kind, Object.keys(SUBJECT_FIELDS))))
    return;
  for (const [kind, name] of Object.entries(SUBJECT_FIELDS)) {
    const [place, value] = [field.at(name), subject[name]];
    if (kind !== subject.kind) {
      if (value) place.forbidden(`${name} is forbidden when subject kind is not '${kind}'`);
    } else if (value) place.at("name").present(value.name);
    else place.required(`${name} is required when subject kind is '${kind}'`);
  }
  if (subject.kind !== "ServiceAccount") return;
  field.ifSet("serviceAccount", subject.serviceAccount, ({ name, namespace }, account) => {
    if (name && name !== "*") account.at("name").follows(name, dnsSubdomain);
    const detail = "must specify namespace for service account";
    account.at("namespace").needs(namespace, dnsLabel, detail);
  });
}

function validateRule(rule: PolicyRulesWithSubjects, field: Field): void {
  field.at("subjects").present(rule.subjects, "subjects must contain at least one value");
  field.each("subjects", rule.subjects, validateSubject);
  if (!rule.resourceRules && !rule.nonResourceRules)
    field.required("at least one of resourceRules and nonResourceRules has to be non-empty");
  field.each("resourceRules", rule.resourceRules, validateResourceRule);
  field.each("nonResourceRules", rule.nonResourceRules, validateUrlRule);
}

const schema: Rules<FlowSchema> = {
  ...COMMON,
  validate({ metadata, spec }, root) {
    const field = root.at("spec");
    const precedence = field.at("matchingPrecedence");
    precedence.positive(spec.matchingPrecedence, "must be a positive value");
    precedence.atMost(spec.matchingPrecedence, MAX_PRECEDENCE, "must not be greater than");
    if (spec.matchingPrecedence === 1 && metadata.name !== "exempt")
      precedence.invalid(1, "only the schema named 'exempt' may have matchingPrecedence 1");
    const method = spec.distinguisherMethod?.type;
    field.at("distinguisherMethod.type").oneOf(method, ["ByNamespace", "ByUser"]);
    field
      .at("priorityLevelConfiguration.name")
      .needs(spec.priorityLevelConfiguration.name, dnsSubdomain, "must reference a priority level");
    field.each("rules", spec.rules, validateRule);
  },
};

function validateQueuing(queuing: QueuingConfiguration, field: Field): void {
  const { queues, handSize } = queuing;
  for (const name of ["queueLengthLimit", "queues", "handSize"] as const)
    field.at(name).positive(queuing[name], "must be positive");
  field.at("queues").atMost(queues, MAX_QUEUES, "must not be greater than");
  if (handSize <= 0) return;
  const hand = field.at("handSize");
  if (handSize > queues) hand.invalid(handSize, `should not be greater than queues (${queues})`);
  else if (Math.log2(queues) * handSize > HASH_BITS) {
    const bits = `required entropy bits of deckSize ${queues} and handSize ${handSize}`;
    hand.invalid(handSize, `${bits} should not be greater than ${HASH_BITS}`);
  }
}

type Shares = Pick<
  LimitedPriorityLevelConfiguration,
  "lendablePercent" | "borrowingLimitPercent"
> & { nominalConcurrencyShares?: number | null };

function validateShares(shares: Shares, field: Field): void {
  for (const name of ["nominalConcurrencyShares", "borrowingLimitPercent"] as const) {
    if ((shares[name] ?? 0) < 0)
      field.at(name).invalid(shares[name], "must be a non-negative integer");
  }
  field.at("lendablePercent").between(shares.lendablePercent, 0, 100);
}

function validateLimited(limited: LimitedPriorityLevelConfiguration, field: Field): void {
  validateShares(limited, field);
  const { type, queuing } = limited.limitResponse;
  const place = field.at("limitResponse.queuing");
  field.at("limitResponse.type").oneOf(type, ["Queue", "Reject"]);
  if (type === "Reject" && queuing)
    place.forbidden("must be nil if limited.limitResponse.type is not Limited");
  if (type !== "Queue") return;
  if (queuing) validateQueuing(queuing, place);
  else place.required("must not be empty if limited.limitResponse.type is Limited");
}

const level: Rules<PriorityLevelConfiguration> = {
  ...COMMON,
  validate({ metadata, spec: { type, limited, exempt } }, root) {
    const field = root.at("spec");
    if ((metadata.name === "exempt") !== (type === "Exempt"))
      field.at("type").invalid(type, "must be 'Exempt' if and only if `name` is 'exempt'");
    field.at("type").oneOf(type, ["Exempt", "Limited"]);
    if (type === "Exempt") {
      if (limited) field.at("limited").forbidden("must be nil if the type is not Limited");
      field.ifSet("exempt", exempt, validateShares);
    } else if (type === "Limited") {
      if (exempt) field.at("exempt").forbidden("must be nil if the type is Limited");
      if (!limited) field.at("limited").required("must not be empty when type is Limited");
      field.ifSet("limited", limited, validateLimited);
    }
  },
};

export const flowControl: Group = {
  defaults: {
    FlowSchemaSpec(spec) {
      spec.matchingPrecedence ||= 1000;
    },
    ExemptPriorityLevelConfiguration: filling({ nominalConcurrencyShares: 0, lendablePercent: 0 }),
    LimitedPriorityLevelConfiguration: filling({
      nominalConcurrencyShares: 30,
      lendablePercent: 0,
    }),
    QueuingConfiguration(queuing) {
      queuing.queues ||= 64;
      queuing.handSize ||= 8;
      queuing.queueLengthLimit ||= 50;
    },
  },
  kinds: { FlowSchema: schema, PriorityLevelConfiguration: level },
};
