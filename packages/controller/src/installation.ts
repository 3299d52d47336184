// What `run` and `manifestsFor` must agree on. Both derive it from the controllers alone.
import { digestOf } from "./digest.js";
import { type Definition, definitionOf } from "./kinds/definition.js";
import { matching } from "./options.js";
import type { Plan } from "./plan.js";
import { distinctBy, resourceName } from "./resources.js";
import type { Admission } from "./webhooks/admission.js";

const MAX_ID_LENGTH = 63;
const DIGEST_LENGTH = 8;

export const WEBHOOK_PORT = 9443;

/**
 * By these the generated Deployment tells `run` what its manifests assume. Options override them.
 * None ends in `_PORT`, since Kubernetes sets such a variable for each Service.
 */
export const ENVIRONMENT = {
  healthPort: "SLIPWAY_SERVE_HEALTH",
  metricsPort: "SLIPWAY_SERVE_METRICS",
  leaderElection: "SLIPWAY_LEADER_ELECTION",
  namespaces: "SLIPWAY_NAMESPACES",
  certificateFolder: "SLIPWAY_CERTIFICATE_FOLDER",
} as const;

/** One webhook. `name` is in its configuration, and `path` at the end of its URL. */
export type Hook = Admission & Readonly<{ path: string }>;

export type Installation = Readonly<{
  /** The name of the Lease. */
  id: string;
  /** The name of both webhook configurations, and of the Secret with their certificate. */
  webhookName: string;
  definitions: readonly Definition[];
  mutating: readonly Hook[];
  validating: readonly Hook[];
  converting: readonly (Definition & Readonly<{ path: string }>)[];
  hasWebhooks: boolean;
}>;

export const installationId = matching(
  "at most 63 lower-case letters, digits, inner dots and hyphens",
  /^(?=.{1,63}$)[a-z0-9]+([-.][a-z0-9]+)*$/,
);

export function installationOf(plans: readonly Plan[], id = idOf(plans)): Installation {
  const all = plans.flatMap(({ kinds }) => kinds.flatMap((kind) => definitionOf(kind) ?? []));
  const definitions = distinctBy(all, ({ kind }) => resourceName(kind));
  const admissions = [...definitions, ...plans].flatMap(({ admission }) => admission ?? []);
  const hooks = (method: "default" | "validate"): Hook[] =>
    admissions.filter(({ hooks }) => hooks[method]).map((it) => hookFor(it, method));
  const mutating = hooks("default");
  const validating = hooks("validate");
  const converting = definitions
    .filter(({ convert }) => convert)
    .map((definition) => ({ ...definition, path: `/convert/${resourceName(definition.kind)}` }));
  const hasWebhooks = mutating.length + validating.length + converting.length > 0;
  const webhookName = `${id}-webhooks`;
  return { id, webhookName, definitions, mutating, validating, converting, hasWebhooks };
}

/** Admission is left out where it can be, so that adding some does not change the Lease. */
function idOf(plans: readonly Plan[]): string {
  const loops = plans.filter(({ loop }) => loop);
  const subjects = new Set((loops.length > 0 ? loops : plans).map(({ subject }) => subject));
  const id = [...subjects].sort().join("-");
  if (id.length <= MAX_ID_LENGTH) return id;
  const stem = id.slice(0, MAX_ID_LENGTH - DIGEST_LENGTH - 1).replace(/[-.]+$/, "");
  return `${stem}-${digestOf(id, DIGEST_LENGTH)}`;
}

function hookFor(admission: Admission, method: string): Hook {
  // A webhook's name must have at least three parts.
  const domain = admission.kind.group.includes(".") ? "" : ".k8s.io";
  const name = `${admission.name}.${resourceName(admission.kind)}${domain}`;
  return { ...admission, name, path: `/${method}/${name}` };
}
