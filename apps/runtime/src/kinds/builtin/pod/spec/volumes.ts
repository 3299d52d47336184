import type {
  DownwardAPIVolumeFile,
  EphemeralVolumeSource,
  KeyToPath,
  ProjectedVolumeSource,
  Volume,
} from "../../../../structs/generated/types.js";
import type { Field, TextRule } from "../../../../validation/field.js";
import { validateAnnotations, validateLabels } from "../../../../validation/labels.js";
import { dnsLabel, dnsSubdomain, relativePath } from "../../../../validation/names.js";
import { validateClaimSpec } from "../../storage/claims.js";
import {
  validateDriverName,
  validateHostPath,
  validateNfs,
  validateTokenLifetime,
} from "../../storage/sources.js";
import { VOLUME_PATHS, validateFieldRef, validateResourceRef } from "../containers/environment.js";
import type { Volumes } from "../containers/mounts.js";

type Source = Exclude<keyof Volume, "name">;

/** Of two sources, the later in this order is the one reported. */
const SOURCES: readonly Source[] = [
  "emptyDir",
  "hostPath",
  "gitRepo",
  "gcePersistentDisk",
  "awsElasticBlockStore",
  "secret",
  "nfs",
  "iscsi",
  "glusterfs",
  "flocker",
  "persistentVolumeClaim",
  "rbd",
  "cinder",
  "cephfs",
  "quobyte",
  "downwardAPI",
  "fc",
  "flexVolume",
  "configMap",
  "azureFile",
  "vsphereVolume",
  "photonPersistentDisk",
  "portworxVolume",
  "azureDisk",
  "storageos",
  "projected",
  "scaleIO",
  "csi",
  "ephemeral",
  "image",
];
/** How Kubernetes spells these when it reports one as a second source. */
const MISSPELT: Partial<Record<Source, string>> = { downwardAPI: "downwarAPI", cephfs: "cephFS" };

/** Single vendors' sources are not checked. */
const CHECKS: { [Name in Source]?: (source: NonNullable<Volume[Name]>, field: Field) => void } = {
  emptyDir({ sizeLimit }, field) {
    if (sizeLimit?.startsWith("-"))
      field.at("sizeLimit").forbidden("SizeLimit field must be a valid resource quantity");
  },
  hostPath: validateHostPath,
  nfs: validateNfs,
  secret(source, field) {
    field.at("secretName").present(source.secretName);
    validateFiles(source, field);
  },
  configMap(source, field) {
    field.at("name").present(source.name);
    validateFiles(source, field);
  },
  persistentVolumeClaim: ({ claimName }, field) => field.at("claimName").present(claimName),
  downwardAPI({ defaultMode, items = [] }, field) {
    validateMode(defaultMode, field.at("defaultMode"));
    for (const file of items) validateDownwardFile(file, field);
  },
  projected: validateProjected,
  csi({ driver, nodePublishSecretRef: secret }, field) {
    validateDriverName(driver, field.at("driver"));
    if (secret) field.at("nodePublishSecretRef.name").present(secret.name);
    field.at("name").follows(secret?.name, dnsSubdomain);
  },
  ephemeral: validateEphemeral,
};

/** Gives the valid volumes. `podName` is absent for a template. */
export function validateVolumes(
  volumes: Volume[] | undefined,
  podName: string | undefined,
  spec: Field,
): Volumes {
  const valid = new Map<string, Volume>();
  const claimOf = ({ name }: Volume) => `${podName}-${name}`;
  const madeClaims = new Set(
    podName ? volumes?.filter(({ ephemeral }) => ephemeral).map(claimOf) : [],
  );
  spec.each("volumes", volumes, (volume, field) => {
    const isValid = field.passes(() => {
      const source = validateSource(volume, field);
      field.at("name").needs(volume.name, dnsLabel);
      if (valid.has(volume.name)) field.at("name").duplicate(volume.name);
      if (source !== "ephemeral" || !podName || !volume.name) return;
      field
        .at("name")
        .follows(volume.name, () =>
          dnsSubdomain(claimOf(volume)).map((it) => `PVC name "${claimOf(volume)}": ${it}`),
        );
    });
    if (isValid) valid.set(volume.name, volume);
    const claim = volume.persistentVolumeClaim?.claimName ?? "";
    if (madeClaims.has(claim)) {
      field
        .at("persistentVolumeClaim.claimName")
        .invalid(claim, "must not reference a PVC that gets created for an ephemeral volume");
    }
  });
  return valid;
}

function validateSource(volume: Volume, field: Field): Source | undefined {
  const [first, ...others] = SOURCES.filter((name) => volume[name]);
  if (first) CHECKS[first]?.(volume[first] as never, field.at(first));
  else field.required("must specify a volume type");
  for (const name of others)
    field.at(MISSPELT[name] ?? name).forbidden("may not specify more than 1 volume type");
  return first;
}

function validateEphemeral(
  { volumeClaimTemplate: template }: EphemeralVolumeSource,
  source: Field,
): void {
  const field = source.at("volumeClaimTemplate");
  if (!template) {
    field.required();
    return;
  }
  const { labels, annotations, ...rest } = template.metadata;
  validateAnnotations(annotations, field.at("metadata.annotations"));
  validateLabels(labels, field.at("metadata.labels"));
  field.at("metadata").forbidsAll(rest, Object.keys(rest), "cannot be set");
  validateClaimSpec(template.spec, field.at("spec"));
}

function validateFiles(
  { defaultMode, items }: Readonly<{ defaultMode?: number; items?: KeyToPath[] }>,
  field: Field,
): void {
  validateMode(defaultMode, field.at("defaultMode"));
  field.each("items", items, validateKeyToPath);
}

function validateMode(mode: number | undefined, field: Field): void {
  if (mode === undefined || (mode >= 0 && mode <= 0o777)) return;
  field.invalid(mode, "must be a number between 0 and 0777 (octal), both inclusive");
}

const filePath: TextRule = (path) =>
  /^\.\.(?!\/)/.test(path)
    ? [...relativePath(path), "must not start with '..'"]
    : relativePath(path);

function validateKeyToPath({ key, path, mode }: KeyToPath, field: Field): void {
  field.at("key").present(key);
  field.at("path").needs(path, filePath);
  validateMode(mode, field.at("mode"));
}

function validateDownwardFile(file: DownwardAPIVolumeFile, field: Field): void {
  const { fieldRef, resourceFieldRef } = file;
  field.at("path").needs(file.path, filePath);
  if (fieldRef) validateFieldRef(fieldRef, VOLUME_PATHS, field.at("fieldRef"));
  else if (resourceFieldRef)
    validateResourceRef(resourceFieldRef, field.at("resourceFieldRef"), true);
  else field.required("one of fieldRef and resourceFieldRef is required");
  if (fieldRef && resourceFieldRef)
    field.invalid("resource", "fieldRef and resourceFieldRef can not be specified simultaneously");
  validateMode(file.mode, field.at("mode"));
}

function validateProjected({ defaultMode, sources }: ProjectedVolumeSource, volume: Field): void {
  const paths = new Set<string>();
  function claimPaths(files: readonly { path: string }[] = []): void {
    for (const { path } of files) {
      if (path && paths.has(path)) volume.invalid(path, "conflicting duplicate paths");
      paths.add(path);
    }
  }
  validateMode(defaultMode, volume.at("defaultMode"));
  volume.each("sources", sources, (source, field) => {
    for (const name of ["secret", "configMap"] as const) {
      field.ifSet(name, source[name], (projection, place) => {
        place.at("name").present(projection.name);
        validateFiles(projection, place);
        claimPaths(projection.items);
      });
    }
    for (const file of source.downwardAPI?.items ?? [])
      validateDownwardFile(file, field.at("downwardAPI"));
    claimPaths(source.downwardAPI?.items);
    field.ifSet(
      "serviceAccountToken",
      source.serviceAccountToken,
      ({ path, expirationSeconds }, token) => {
        token.ifSet("expirationSeconds", expirationSeconds, validateTokenLifetime);
        volume.at("path").needs(path, filePath);
      },
    );
    if (Object.keys(source).length > 1)
      field.forbidden("may not specify more than 1 volume type per source");
  });
}
