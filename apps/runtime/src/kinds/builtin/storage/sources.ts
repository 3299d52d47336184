// The volume sources that Pods and PersistentVolumes share.
import type { HostPathVolumeSource, NFSVolumeSource } from "../../../structs/generated/types.js";
import type { Field } from "../../../validation/field.js";
import { dnsSubdomain, noBacksteps } from "../../../validation/names.js";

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
const MAX_DRIVER_NAME_BYTES = 63;

export function validateHostPath({ path, type }: HostPathVolumeSource, field: Field): void {
  field.at("path").needs(path, noBacksteps);
  if (path) field.at("type").oneOf(type, HOST_PATH_TYPES);
}

export function validateNfs({ server, path }: NFSVolumeSource, field: Field): void {
  field.at("server").present(server);
  field.at("path").present(path);
  if (!path.startsWith("/")) field.at("path").invalid(path, "must be an absolute path");
}

export function validateDriverName(name: string, field: Field): void {
  field.present(name);
  field.atMostBytes(name, MAX_DRIVER_NAME_BYTES);
  field.follows(name, (text) => dnsSubdomain(text.toLowerCase()));
}

export function validateTokenLifetime(seconds: number, field: Field): void {
  if (seconds < 600) field.invalid(seconds, "may not specify a duration less than 10 minutes");
  if (seconds > 2 ** 32)
    field.invalid(seconds, "may not specify a duration larger than 2^32 seconds");
}
