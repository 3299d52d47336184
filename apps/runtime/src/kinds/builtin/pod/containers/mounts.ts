import type { Container, Volume, VolumeMount } from "../../../../structs/generated/types.js";
import type { Field } from "../../../../validation/field.js";
import { noBacksteps, relativePath } from "../../../../validation/names.js";

/** The valid volumes of a Pod, by name. They alone may be used. */
export type Volumes = ReadonlyMap<string, Partial<Volume>>;

export function validateMounts(container: Container, volumes: Volumes, parent: Field): void {
  const paths = new Set<string>();
  const devices = new Map(
    container.volumeDevices?.map(({ name, devicePath }) => [name, devicePath]),
  );
  const devicePaths = new Set(devices.values());
  parent.each("volumeMounts", container.volumeMounts, (mount, field) => {
    const { name, mountPath, subPath, subPathExpr } = mount;
    field.at("name").present(name);
    if (!volumes.has(name)) field.at("name").notFound(name);
    field.at("mountPath").present(mountPath);
    if (paths.has(mountPath)) field.at("mountPath").invalid(mountPath, "must be unique");
    paths.add(mountPath);
    if (devices.has(name))
      field.at("name").invalid(name, "must not already exist in volumeDevices");
    if (devicePaths.has(mountPath)) {
      field.at("mountPath").invalid(mountPath, "must not already exist as a path in volumeDevices");
    }
    if (subPath && subPathExpr) {
      field
        .at("subPathExpr")
        .invalid(subPathExpr, "subPathExpr and subPath are mutually exclusive");
    }
    validateMountOptions(mount, container, parent.at("volumeMounts"));
  });
  if (container.volumeDevices) validateDevices(container, volumes, parent);
}

/** Kubernetes reports these at the list, without the mount's position. */
function validateMountOptions(
  mount: VolumeMount,
  { securityContext }: Container,
  list: Field,
): void {
  const { mountPropagation, recursiveReadOnly } = mount;
  list.at("subPath").follows(mount.subPath, relativePath);
  list.at("subPathExpr").follows(mount.subPathExpr, relativePath);
  list.ifSet("mountPropagation", mountPropagation, (mode, field) => {
    field.oneOf(mode, ["Bidirectional", "HostToContainer", "None"]);
    if (mode === "Bidirectional" && !securityContext?.privileged) {
      field.forbidden("Bidirectional mount propagation is available only to privileged containers");
    }
  });
  list.ifSet("recursiveReadOnly", recursiveReadOnly, (mode, field) => {
    field.oneOf(mode, ["Disabled", "Enabled", "IfPossible"]);
    if (mode !== "Enabled" && mode !== "IfPossible") return;
    if (!mount.readOnly) field.forbidden("may only be specified when readOnly is true");
    if ((mountPropagation ?? "None") !== "None") {
      field.forbidden("may only be specified when mountPropagation is None or not specified");
    }
  });
}

function validateDevices(
  { volumeDevices, volumeMounts }: Container,
  volumes: Volumes,
  parent: Field,
): void {
  const mounts = new Map(volumeMounts?.map(({ name, mountPath }) => [name, mountPath]));
  const mountPaths = new Set(mounts.values());
  const [names, paths] = [new Set<string>(), new Set<string>()];
  parent.each("volumeDevices", volumeDevices, ({ name, devicePath }, device) => {
    const [nameField, pathField] = [device.at("name"), device.at("devicePath")];
    const volume = volumes.get(name);
    nameField.present(name);
    if (name && names.has(name)) nameField.invalid(name, "must be unique");
    if (!volume) nameField.notFound(name);
    else if (!volume.persistentVolumeClaim && !volume.ephemeral) {
      nameField.invalid(
        name,
        "can only use volume source type of PersistentVolumeClaim or Ephemeral for block mode",
      );
    }
    if (mounts.has(name)) nameField.invalid(name, "must not already exist in volumeMounts");
    names.add(name);

    pathField.present(devicePath);
    if (paths.has(devicePath)) pathField.invalid(devicePath, "must be unique");
    if (noBacksteps(devicePath).length > 0)
      pathField.invalid(devicePath, "can not contain backsteps ('..')");
    else paths.add(devicePath);
    if (mountPaths.has(devicePath))
      pathField.invalid(devicePath, "must not already exist as a path in volumeMounts");
  });
}
