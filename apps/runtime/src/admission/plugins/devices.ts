import { invalid } from "../../conventions/api-errors.js";
import type {
  ResourceClaimTemplate,
  ResourceV1ResourceClaim,
} from "../../structs/generated/types.js";
import { forbiddenField } from "../../validation/field-errors.js";
import { CREATE, type Plugin } from "./plugin.js";

const LABEL = "resource.kubernetes.io/admin-access";

/** Only a namespace that is labelled for it may reach devices that others are using. */
export const deviceAdminAccess: Plugin<ResourceV1ResourceClaim | ResourceClaimTemplate> = {
  storages: ["resourceclaims.resource.k8s.io", "resourceclaimtemplates.resource.k8s.io"],
  operations: CREATE,
  isIdle: ({ namespaceLabels }) => namespaceLabels[LABEL] === "true",
  validate({ metadata, spec }, { versions, namespaceLabels }) {
    const { requests } = ("spec" in spec ? spec.spec : spec).devices;
    const index = requests?.findIndex(({ exactly }) => exactly?.adminAccess) ?? -1;
    if (index < 0 || namespaceLabels[LABEL] === "true") return;
    const why = `admin access to devices requires the \`${LABEL}: true\` label on the containing namespace`;
    const cause = forbiddenField(`spec.devices.requests[${index}].adminAccess`, why);
    throw invalid(versions[0], metadata.name ?? "", [cause]);
  },
};
