// What depends on a Pod's operating system.
import type {
  PodSpec,
  WindowsSecurityContextOptions,
} from "../../../../structs/generated/types.js";
import type { Field, TextRule } from "../../../../validation/field.js";
import { dnsSubdomain } from "../../../../validation/names.js";
import { containersOf, eachContainer } from "../containers/each-container.js";

const MAX_CREDENTIAL_BYTES = 64 * 1024;

const IN_BOTH_CONTEXTS = [
  "appArmorProfile",
  "seLinuxOptions",
  "seccompProfile",
  "runAsUser",
  "runAsGroup",
];
const LINUX_ONLY = {
  spec: ["hostUsers", "hostPID", "hostIPC", "shareProcessNamespace"],
  pod: [
    ...IN_BOTH_CONTEXTS,
    "fsGroup",
    "fsGroupChangePolicy",
    "sysctls",
    "supplementalGroups",
    "supplementalGroupsPolicy",
    "seLinuxChangePolicy",
  ],
  container: [
    ...IN_BOTH_CONTEXTS,
    "capabilities",
    "readOnlyRootFilesystem",
    "privileged",
    "allowPrivilegeEscalation",
    "procMount",
  ],
};

const NET_BIOS = /^[^\\/:*?"<>|.][^\\/:*?"<>|]{0,14}$/;
const DNS_NAME = /^[a-z\d]([a-z\d-]{0,61}[a-z\d])?(\.[a-z\d]([a-z\d-]{0,61}[a-z\d])?)*$/i;

/** `USER` or `DOMAIN\USER`. */
const userName: TextRule = (text) => {
  const [user = "", domain, ...more] = text.split("\\").reverse();
  if (text === "") return ["runAsUserName cannot be an empty string"];
  if (/\p{Cc}/u.test(text)) return ["runAsUserName cannot contain control characters"];
  if (more.length > 0) return ["runAsUserName cannot contain more than one backslash"];
  const faults: [isSo: boolean, text: string][] = [
    [(domain?.length ?? 0) >= 256, "Domain length must be under 256 characters"],
    [
      domain !== undefined && !NET_BIOS.test(domain) && !DNS_NAME.test(domain),
      "Domain doesn't match the NetBios nor the DNS format",
    ],
    [user === "", "User cannot be empty"],
    [user.length > 104, "User length must not be longer than 104 characters"],
    [/^[. ]+$/.test(user), "User cannot contain only periods or spaces"],
    [
      /["/:;|=,+*?<>@[\]]/.test(user),
      'User cannot contain the following characters: "/\\:;|=,+*?<>@[]',
    ],
  ];
  return faults.filter(([isSo]) => isSo).map(([, fault]) => `runAsUserName's ${fault}`);
};

const credentialSpec: TextRule = (text) => {
  if (text === "") return ["gmsaCredentialSpec cannot be an empty string"];
  return Buffer.byteLength(text) > MAX_CREDENTIAL_BYTES
    ? ["gmsaCredentialSpec size must be under 64 KiB"]
    : [];
};

export function validateWindowsOptions(options: WindowsSecurityContextOptions, field: Field): void {
  field.at("gmsaCredentialSpecName").follows(options.gmsaCredentialSpecName, dnsSubdomain);
  field.at("gmsaCredentialSpec").follows(options.gmsaCredentialSpec, credentialSpec);
  field.at("runAsUserName").follows(options.runAsUserName, userName);
}

export function validateOperatingSystem(spec: PodSpec, field: Field): void {
  validateHostProcesses(spec, field);
  const name = spec.os?.name;
  if (name === "") field.at("os.name").required();
  else field.at("os").oneOf(name, ["linux", "windows"]);
  if (name !== "linux" && name !== "windows") return;

  const isLinux = name === "linux";
  const detail = isLinux
    ? "windows options cannot be set for a linux pod"
    : "cannot be set for a windows pod";
  const foreign = isLinux
    ? { spec: [], pod: ["windowsOptions"], container: ["windowsOptions"] }
    : LINUX_ONLY;
  field.forbidsAll(spec, foreign.spec, detail);
  field.at("securityContext").forbidsAll(spec.securityContext, foreign.pod, detail);
  eachContainer(spec, field, ({ securityContext }, container) => {
    container.at("securityContext").forbidsAll(securityContext, foreign.container, detail);
  });
}

function validateHostProcesses(spec: PodSpec, field: Field): void {
  const ofPod = spec.securityContext?.windowsOptions?.hostProcess;
  const settings = containersOf(spec).map(
    (it) => it.securityContext?.windowsOptions?.hostProcess ?? ofPod,
  );
  if (settings.every((setting) => setting === undefined)) return;
  eachContainer(spec, field, ({ securityContext }, container) => {
    const own = securityContext?.windowsOptions?.hostProcess ?? ofPod;
    if (ofPod === undefined || own === ofPod) return;
    container
      .at("securityContext.windowsOptions.hostProcess")
      .invalid(own, `pod hostProcess value must be identical if both are specified, was ${ofPod}`);
  });
  if (!settings.includes(true)) return;
  if (!settings.every(Boolean)) {
    field.invalid(
      "",
      "If pod contains any hostProcess containers then all containers must be HostProcess containers",
    );
  }
  if (!spec.hostNetwork)
    field
      .at("hostNetwork")
      .invalid(false, "hostNetwork must be true if pod contains any hostProcess containers");
}
