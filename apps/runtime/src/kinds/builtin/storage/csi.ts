// The kinds through which storage drivers describe themselves.
import { jsonEqual } from "@slipway/core";
import type {
  CSIDriver,
  CSIDriverSpec,
  CSINode,
  CSIStorageCapacity,
  VolumeAttachment,
} from "../../../structs/generated/types.js";
import { validateSelector } from "../../../validation/labels.js";
import { dnsSubdomain, qualifiedName } from "../../../validation/names.js";
import { drop, filling, type Group, IGNORES_METADATA, type Rules } from "../rules.js";
import { validateDriverName, validateTokenLifetime } from "./sources.js";
import { validateInlineVolume } from "./volumes.js";

const MAX_NODE_ID_BYTES = 256;

const driverFlags = filling({
  attachRequired: true,
  podInfoOnMount: false,
  storageCapacity: false,
  fsGroupPolicy: "ReadWriteOnceWithFSType",
  requiresRepublish: false,
  seLinuxMount: false,
});

function defaultDriver(spec: CSIDriverSpec): void {
  driverFlags(spec);
  spec.volumeLifecycleModes ??= ["Persistent"];
}

const CSI = { replaceNeedsVersion: true, returnsDeletedObject: true };

const driver: Rules<CSIDriver> = {
  updatesSkipName: true,
  ...CSI,
  // Unlike other kinds, it has no generation until its first change.
  prepare({ metadata, spec }, old) {
    if (old && !jsonEqual(spec, old.spec)) metadata.generation = (old.metadata.generation ?? 0) + 1;
  },
  validate({ metadata, spec }, root, old) {
    const field = root.at("spec");
    if ((metadata.name?.length ?? 0) > 63)
      root
        .at("metadata.name")
        .invalid(metadata.name, "name part must be no more than 63 characters");
    field
      .at("fsGroupPolicy")
      .oneOf(spec.fsGroupPolicy, ["File", "None", "ReadWriteOnceWithFSType"]);
    const audiences = new Set<string>();
    field.each("tokenRequests", spec.tokenRequests, ({ audience, expirationSeconds }, item) => {
      const isNew = item.passes(() => item.at("audience").unique(audience, audiences));
      if (isNew) item.ifSet("expirationSeconds", expirationSeconds, validateTokenLifetime);
    });
    for (const mode of spec.volumeLifecycleModes ?? [])
      field.at("volumeLifecycleModes").oneOf(mode, ["Persistent", "Ephemeral"]);
    if (!old) return;
    // The misspelling is Kubernetes' own.
    field.at("attachedRequired").immutable(spec.attachRequired, old.spec.attachRequired);
    field.allImmutable(spec, old.spec, ["volumeLifecycleModes"]);
  },
};

const node: Rules<CSINode> = {
  ...CSI,
  validate({ spec }, root, old) {
    const names = new Set<string>();
    root.each(
      "spec.drivers",
      spec.drivers,
      ({ name, nodeID, allocatable, topologyKeys }, field) => {
        validateDriverName(name, field.at("name"));
        field
          .at("nodeID")
          .needs(nodeID, (id) =>
            id.length > MAX_NODE_ID_BYTES
              ? [`must be ${MAX_NODE_ID_BYTES} characters or less`]
              : [],
          );
        field.at("allocatable.count").nonNegative(allocatable?.count);
        field.at("name").unique(name, names);
        const keys = new Set<string>();
        for (const key of topologyKeys ?? []) {
          field.present(key);
          field.unique(key, keys);
          field.follows(key, qualifiedName);
        }
      },
    );
    for (const before of old?.spec.drivers ?? []) {
      const changed = spec.drivers?.find((it) => it.name === before.name && !jsonEqual(it, before));
      if (changed) root.at("spec.drivers").invalid(changed, "field is immutable");
    }
  },
};

const capacity: Rules<CSIStorageCapacity> = {
  replaceNeedsVersion: true,
  validate(object, root, old) {
    validateSelector(object.nodeTopology, root.at("nodeTopology"));
    root.at("storageClassName").follows(object.storageClassName, dnsSubdomain);
    if (object.capacity?.startsWith("-"))
      root.at("capacity").invalid(object.capacity, "must be greater than or equal to 0");
    if (old) root.allImmutable(object, old, ["nodeTopology", "storageClassName"]);
  },
};

const attachment: Rules<VolumeAttachment> = {
  ...CSI,
  statusIgnores: IGNORES_METADATA,
  validate({ spec }, root, old) {
    const { persistentVolumeName: name, inlineVolumeSpec: inline } = spec.source;
    const source = root.at("spec.source");
    root.at("spec.attacher").present(spec.attacher);
    root.at("spec.nodeName").follows(spec.nodeName, dnsSubdomain);
    if (name === undefined && !inline)
      source.required("must specify exactly one of inlineVolumeSpec and persistentVolumeName");
    else if (name !== undefined && inline)
      source.forbidden("must specify exactly one of inlineVolumeSpec and persistentVolumeName");
    else if (inline) validateInlineVolume(inline, source.at("inlineVolumeSpec"));
    else
      source
        .at("persistentVolumeName")
        .present(name, "must specify non empty persistentVolumeName");
    if (old) {
      root.at("spec").immutable(spec, old.spec);
    } else {
      validateDriverName(spec.attacher, root.at("spec.attacher"));
      source.at("persistentVolumeName").follows(name, dnsSubdomain);
    }
  },
};

export const csiKinds: Group = {
  disabled: { CSIDriverSpec: (spec) => drop(spec, "nodeAllocatableUpdatePeriodSeconds") },
  defaults: { CSIDriverSpec: defaultDriver },
  kinds: {
    CSIDriver: driver,
    CSINode: node,
    CSIStorageCapacity: capacity,
    VolumeAttachment: attachment,
  },
};
