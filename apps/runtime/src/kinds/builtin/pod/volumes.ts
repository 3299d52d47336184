import type {
  DownwardAPIVolumeFile,
  KeyToPath,
  Volume,
  VolumeProjection,
} from "../../generated/types.js";
import type { Field, TextRule } from "../../validation/field.js";
import { dnsLabel, dnsSubdomain, noBacksteps, relativePath } from "../../validation/names.js";
import { validateClaimSpec } from "../cluster/storage.js";
import { VOLUME_PATHS, validateFieldRef, validateResourceRef } from "./environment.js";

/** Of two sources, the later one in this order is the one reported. The rest follow these. */
const SOURCE_ORDER = [
  "emptyDir",
  "hostPath",
  "secret",
  "nfs",
  "persistentVolumeClaim",
  "downwardAPI",
  "configMap",
];

const HOST_PATH_TYPES = [
  "",
  "BlockDevice",
  "CharDevice",
  "Directory",
  "DirectoryOrCreate",
  "File",
  "FileOrCreate",
  "Socket",
];

/** Gives the names of the valid volumes, which alone may be mounted. */
export function validateVolumes(volumes: Volume[] | undefined, spec: Field): Set<string> {
  const valid = new Set<string>();
  spec.each("volumes", volumes, (volume, field) => {
    const isValid = field.passes(() => {
      validateSources(volume, field);
      field.at("name").needs(volume.name, dnsLabel);
      if (valid.has(volume.name)) field.at("name").duplicate(volume.name);
    });
    if (isValid) valid.add(volume.name);
  });
  return valid;
}

function validateSources(volume: Volume, field: Field): void {
  const rank = (name: string) => SOURCE_ORDER.indexOf(name) + 1 || SOURCE_ORDER.length + 1;
  const [first, ...others] = Object.keys(volume)
    .filter((key) => key !== "name")
    .sort((a, b) => rank(a) - rank(b)) as (keyof Volume)[];
  if (first) validateSource({ [first]: volume[first] }, field.at(first));
  else field.required("must specify a volume type");
  for (const name of others) field.at(name).forbidden("may not specify more than 1 volume type");
}

/** The volume holds one source, and `field` is that source's. */
function validateSource(volume: Partial<Volume>, field: Field): void {
  const { emptyDir, hostPath, secret, configMap, downwardAPI, projected, nfs, ephemeral } = volume;
  if (emptyDir?.sizeLimit?.startsWith("-")) {
    field.at("sizeLimit").forbidden("SizeLimit field must be a valid resource quantity");
  }
  if (hostPath) {
    field.at("path").needs(hostPath.path, noBacksteps);
    field.at("type").oneOf(hostPath.type, HOST_PATH_TYPES);
  }
  if (secret) field.at("secretName").present(secret.secretName);
  if (configMap) field.at("name").present(configMap.name);
  validateMode(
    (secret ?? configMap ?? downwardAPI ?? projected)?.defaultMode,
    field.at("defaultMode"),
  );
  field.each("items", (secret ?? configMap)?.items, validateKeyToPath);
  for (const file of downwardAPI?.items ?? []) validateDownwardFile(file, field);
  field.each("sources", projected?.sources, validateProjection);
  for (const { serviceAccountToken } of projected?.sources ?? []) {
    if (serviceAccountToken) field.at("path").present(serviceAccountToken.path);
  }
  if (volume.persistentVolumeClaim)
    field.at("claimName").present(volume.persistentVolumeClaim.claimName);
  if (volume.csi) {
    field.at("driver").present(volume.csi.driver);
    field.at("driver").follows(volume.csi.driver.toLowerCase(), dnsSubdomain);
  }
  if (nfs) {
    field.at("server").present(nfs.server);
    field.at("path").present(nfs.path);
    if (!nfs.path.startsWith("/")) field.at("path").invalid(nfs.path, "must be an absolute path");
  }
  if (ephemeral?.volumeClaimTemplate) {
    validateClaimSpec(ephemeral.volumeClaimTemplate.spec, field.at("volumeClaimTemplate.spec"));
  } else if (ephemeral) {
    field.at("volumeClaimTemplate").required();
  }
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
  else if (resourceFieldRef) validateResourceRef(resourceFieldRef, field.at("resourceFieldRef"));
  else field.required("one of fieldRef and resourceFieldRef is required");
  validateMode(file.mode, field.at("mode"));
}

function validateProjection(source: VolumeProjection, field: Field): void {
  for (const name of ["secret", "configMap"] as const) {
    field.ifSet(name, source[name], (projection, place) => {
      place.at("name").present(projection.name);
      place.each("items", projection.items, validateKeyToPath);
    });
  }
  field.ifSet(
    "serviceAccountToken.expirationSeconds",
    source.serviceAccountToken?.expirationSeconds,
    (seconds, place) => {
      if (seconds < 600) place.invalid(seconds, "may not specify a duration less than 10 minutes");
    },
  );
  if (Object.keys(source).length > 1)
    field.forbidden("may not specify more than 1 volume type per source");
}
