import { splitApiVersion } from "@slipway/client";
import { isJsonObject } from "@slipway/core";
import { groupBy } from "../../conventions/group-by.js";
import { qualified } from "../../conventions/resources.js";
import { valueAt } from "../../conventions/value-at.js";
import { listAt, textAt } from "../objects/fields.js";
import { CRD, definedType, type Member } from "../objects/member.js";
import { accountOf, templateOf } from "../objects/pod-template.js";
import { claimSpecsOf } from "../objects/references.js";
import type { Fan } from "./fans.js";

const RBAC = "rbac.authorization.k8s.io";
const POLICY = /^(Mutating|Validating)AdmissionPolicy\.admissionregistration\.k8s\.io$/;
const POLICY_BINDING =
  /^(Mutating|Validating)AdmissionPolicyBinding\.admissionregistration\.k8s\.io$/;

/** Gives the keys under which a member takes part. */
type Keys = (member: Member) => readonly string[];

/** An object of one of `types` goes before each member that has a key of what it `governs`. */
type Governor = Readonly<{ types: readonly string[]; governs: Keys; subjects: Keys }>;

const when = (holds: unknown, key = ""): string[] => (holds ? [key] : []);

const isDefaultClass =
  (annotation: string): Keys =>
  ({ object }) =>
    when(textAt(object, "metadata", "annotations", annotation) === "true");

/** The objects that admission or a controller brings to bear on others, which do not name them. */
const GOVERNORS: readonly Governor[] = [
  {
    types: ["LimitRange"],
    governs: ({ ref }) => [ref.namespace],
    subjects: (it) => when(hasPodsOrClaims(it), it.ref.namespace),
  },
  {
    types: ["ResourceQuota"],
    governs: (quota) => ["pods", ...countedBy(quota)].map((it) => `${quota.ref.namespace}/${it}`),
    subjects: (it) => [
      ...when(hasPodsOrClaims(it), `${it.ref.namespace}/pods`),
      `${it.ref.namespace}/${it.resource?.plural}`,
    ],
  },
  {
    types: [`RoleBinding.${RBAC}`, `ClusterRoleBinding.${RBAC}`],
    governs: ({ object, ref }) =>
      listAt(object, "subjects")
        .filter((subject) => textAt(subject, "kind") === "ServiceAccount")
        .map((it) => `${textAt(it, "namespace") || ref.namespace}/${textAt(it, "name")}`),
    subjects: (it) => when(templateOf(it), `${it.ref.namespace}/${accountOf(it)}`),
  },
  {
    types: ["PriorityClass.scheduling.k8s.io"],
    governs: ({ object }) => when(object.globalDefault === true),
    subjects: (it) => when(templateOf(it) && !textAt(templateOf(it), "spec", "priorityClassName")),
  },
  {
    types: ["StorageClass.storage.k8s.io"],
    governs: isDefaultClass("storageclass.kubernetes.io/is-default-class"),
    subjects: (it) => when(claimSpecsOf(it).some((spec) => !valueAt(spec, "storageClassName"))),
  },
  {
    types: ["IngressClass.networking.k8s.io"],
    governs: isDefaultClass("ingressclass.kubernetes.io/is-default-class"),
    subjects: ({ type, object }) =>
      when(type === "Ingress.networking.k8s.io" && !valueAt(object, "spec", "ingressClassName")),
  },
  {
    // A claim that finds no volume of its class has a new one provisioned.
    types: ["PersistentVolume"],
    governs: ({ object }) => [textAt(object, "spec", "storageClassName")],
    subjects: (it) =>
      claimSpecsOf(it)
        .filter((spec) => !valueAt(spec, "volumeName"))
        .map((spec) => textAt(spec, "storageClassName")),
  },
  {
    types: ["ServiceCIDR.networking.k8s.io"],
    governs: () => [""],
    subjects: ({ type }) => when(type === "Service"),
  },
];

/** The order that follows from defaults, limits, rights and policies. */
export function governorFans<M extends Member>(members: readonly M[]): Fan<M>[] {
  const byType = groupBy(members, ({ type }) => type);
  const fans = GOVERNORS.flatMap(({ types, governs, subjects }) => {
    const governors = types.flatMap((type) => byType.get(type) ?? []);
    return join(governors, governs, members, subjects);
  });
  return [...fans, ...parameterFans(members)];
}

/** A binding whose parameters are missing denies what it matches. Its policy has their kind. */
function parameterFans<M extends Member>(members: readonly M[]): Fan<M>[] {
  const policies = members.filter(({ type }) => POLICY.test(type));
  if (policies.length === 0) return [];
  const kinds = new Map(
    policies.map((it) => [`${it.ref.kind}Binding/${it.ref.name}`, paramType(it)]),
  );
  const wanted: Keys = ({ object, ref }) => {
    const type = kinds.get(`${ref.kind}/${textAt(object, "spec", "policyName")}`);
    // With a selector in place of a name, any object of the kind may be one.
    return when(type, `${type}/${textAt(object, "spec", "paramRef", "name")}`);
  };
  const offered: Keys = ({ type, ref }) => [`${type}/${ref.name}`, `${type}/`];
  const bindings = members.filter(({ type }) => POLICY_BINDING.test(type));
  const crds = members.filter(({ type }) => type === CRD);
  return [
    ...join(
      crds,
      (it) => [definedType(it)],
      policies,
      (it) => [paramType(it)],
    ),
    ...join(members, offered, bindings, wanted),
  ];
}

/** A fan for each key that both sides have. */
function join<M extends Member>(
  first: readonly M[],
  keysOfFirst: Keys,
  then: readonly M[],
  keysOfThen: Keys,
): Fan<M>[] {
  const index = (members: readonly M[], keysOf: Keys) => {
    const entries = members.flatMap((member) => keysOf(member).map((key) => ({ key, member })));
    return groupBy(entries, ({ key }) => key);
  };
  const prerequisites = index(first, keysOfFirst);
  if (prerequisites.size === 0) return [];
  return [...index(then, keysOfThen)].map(([key, dependents]) => ({
    prerequisites: prerequisites.get(key)?.map(({ member }) => member) ?? [],
    dependents: dependents.map(({ member }) => member),
    reason: "reference",
    hubAmong: "prerequisites",
  }));
}

function hasPodsOrClaims(member: Member): boolean {
  return templateOf(member) !== undefined || claimSpecsOf(member).length > 0;
}

/** The plurals in keys such as `secrets`, `services.nodeports` and `count/jobs.batch`. */
function countedBy({ object }: Member): string[] {
  const hard = valueAt(object, "spec", "hard");
  const keys = isJsonObject(hard) ? Object.keys(hard) : [];
  return keys.map((key) => key.replace(/^count\//, "").replace(/\..*/, ""));
}

/** "" if the policy takes no parameters. */
function paramType({ object }: Member): string {
  const { group } = splitApiVersion(textAt(object, "spec", "paramKind", "apiVersion"));
  return qualified(textAt(object, "spec", "paramKind", "kind"), group);
}
