import type { KubeObject, StatusCause } from "@slipway/client";
import { jsonEqual } from "@slipway/core";
import { invalid } from "../../../conventions/api-errors.js";
import { valueAt } from "../../../conventions/value-at.js";
import { containersOf } from "../../../kinds/builtin/pod/containers/each-container.js";
import type { Pod } from "../../../structs/generated/types.js";
import { invalidValue } from "../../../validation/field-errors.js";
import { CREATE_OR_UPDATE, type Labels, type Plugin } from "../plugin.js";
import { LEVELS, type PodLike, type Standard, violationsOf } from "./standards.js";

const PREFIX = "pod-security.kubernetes.io/";
const VERSION = /^(latest|v1\.(0|[1-9]\d*))$/;
const IN_SPEC = ["spec", "template"];

/** Where each kind keeps its Pod template. */
const TEMPLATES: Readonly<Record<string, string[]>> = {
  podtemplates: ["template"],
  replicationcontrollers: IN_SPEC,
  "replicasets.apps": IN_SPEC,
  "deployments.apps": IN_SPEC,
  "statefulsets.apps": IN_SPEC,
  "daemonsets.apps": IN_SPEC,
  "jobs.batch": IN_SPEC,
  "cronjobs.batch": ["spec", "jobTemplate", ...IN_SPEC],
};

const rank = ({ level }: Standard): number => LEVELS.indexOf(level);
const title = ({ level, version }: Standard): string => `"${level}:${version}"`;

function standardsOf(labels: Labels): { enforce: Standard; warn: Standard } {
  function read(mode: string, ifInvalid: string): Standard {
    const { [PREFIX + mode]: level = "privileged", [`${PREFIX}${mode}-version`]: version = "" } =
      labels;
    return {
      level: LEVELS.includes(level) ? level : ifInvalid,
      version: VERSION.test(version) ? version : "latest",
    };
  }
  const [enforce, warn] = [read("enforce", "restricted"), read("warn", "privileged")];
  if (`${PREFIX}warn` in labels) return { enforce, warn };
  return {
    enforce,
    warn: `${PREFIX}warn-version` in labels ? { ...warn, level: enforce.level } : enforce,
  };
}

function labelFaults(labels: Labels = {}): StatusCause[] {
  return ["enforce", "audit", "warn"].flatMap((mode) => {
    const rules = [
      [PREFIX + mode, (it: string) => LEVELS.includes(it), `must be one of ${LEVELS.join(", ")}`],
      [`${PREFIX}${mode}-version`, (it: string) => VERSION.test(it), 'must be "latest" or "v1.x"'],
    ] as const;
    return rules.flatMap(([key, isValid, why]) => {
      const value = labels[key];
      return value === undefined || isValid(value)
        ? []
        : [invalidValue(`metadata.labels[${key}]`, value, why)];
    });
  });
}

function complaint(pod: PodLike, standard: Standard): string | undefined {
  const found = violationsOf(pod, standard).map(([reason, detail]) => `${reason} (${detail})`);
  return found.length > 0 ? `PodSecurity ${title(standard)}: ${found.join(", ")}` : undefined;
}

/** The labels that give Pod security something to say. */
const ACTIVE_MODES = [`${PREFIX}enforce`, `${PREFIX}warn`];

function isIdle({ namespaceLabels: labels }: { namespaceLabels: Labels }): boolean {
  return !ACTIVE_MODES.some((key) => key in labels);
}

export const podSecurity: Plugin<Pod> = {
  storages: ["pods"],
  operations: CREATE_OR_UPDATE,
  subresources: ["", "ephemeralcontainers"],
  isIdle,
  validate(pod, { old, namespaceLabels, refuse, warn }) {
    const images = ({ spec }: Pod) => containersOf(spec).map(({ image = "" }) => image);
    if (old && jsonEqual(images(pod), images(old))) return;
    const standards = standardsOf(namespaceLabels);
    const refused = complaint(pod, standards.enforce);
    if (refused) throw refuse(`violates ${refused}`);
    const warned = complaint(pod, standards.warn);
    if (warned) warn(`would violate ${warned}`);
  },
};

export const workloadSecurity: Plugin = {
  storages: Object.keys(TEMPLATES),
  operations: CREATE_OR_UPDATE,
  isIdle,
  validate(object, { storage, namespaceLabels, warn }) {
    const template = valueAt(object, ...(TEMPLATES[storage] ?? [])) as PodLike | undefined;
    const warned = template && complaint(template, standardsOf(namespaceLabels).warn);
    if (warned) warn(`would violate ${warned}`);
  },
};

/** Pods that fail in the same way share a line. */
function summarise(pods: Pod[], standard: Standard): string[] {
  const groups = new Map<string, { first: string | undefined; others: number }>();
  for (const pod of pods) {
    const reasons = violationsOf(pod, standard)
      .map(([reason]) => reason)
      .join(", ");
    const group = groups.get(reasons);
    if (group) group.others++;
    else if (reasons) groups.set(reasons, { first: pod.metadata.name, others: 0 });
  }
  const lines = [...groups].map(([reasons, { first, others }]) => {
    const more = others > 0 ? ` (and ${others} other pod${others > 1 ? "s" : ""})` : "";
    return `${first}${more}: ${reasons}`;
  });
  return lines.sort();
}

export const namespaceSecurity: Plugin<KubeObject> = {
  storages: ["namespaces"],
  operations: CREATE_OR_UPDATE,
  reads: "pods",
  validate({ metadata: { name = "", labels = {} } }, { old, versions, others, warn }) {
    const causes = labelFaults(labels);
    const isNewFault = JSON.stringify(causes) !== JSON.stringify(labelFaults(old?.metadata.labels));
    if (causes.length > 0 && isNewFault) throw invalid(versions[0], name, causes);

    const { enforce } = standardsOf(labels);
    const { enforce: before } = standardsOf(old?.metadata.labels ?? {});
    if (enforce.version === before.version && rank(enforce) <= rank(before)) return;
    const lines = summarise(others(), enforce);
    if (lines.length > 0)
      warn(
        `existing pods in namespace "${name}" violate the new PodSecurity enforce level ${title(enforce)}`,
      );
    for (const line of lines) warn(line);
  },
};
