import { isJsonObject } from "@slipway/core";
import type { ControllerRevision } from "../../../structs/generated/types.js";
import type { Group, Rules } from "../rules.js";

const revision: Rules<ControllerRevision> = {
  validate({ data, revision }, root, old) {
    root.at("revision").nonNegative(revision);
    if (old) root.at("data").immutable(data, old.data);
    else if (data === null) root.at("data").required("data is mandatory");
    else if (!isJsonObject(data)) root.at("data").required("data must be a valid JSON object");
  },
};

export const controllerRevisions: Group = { kinds: { ControllerRevision: revision } };
