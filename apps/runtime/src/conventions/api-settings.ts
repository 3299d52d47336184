/** Both ends are included. */
export type Span = Readonly<{ first: number; last: number }>;

/** The admission plugins that can be switched, by Kubernetes' names, and whether each is on unasked. */
export const DEFAULT_PLUGINS = {
  CertificateApproval: true,
  CertificateSigning: true,
  CertificateSubjectRestriction: true,
  DefaultIngressClass: true,
  DefaultStorageClass: true,
  DefaultTolerationSeconds: true,
  LimitRanger: true,
  MutatingAdmissionWebhook: true,
  NamespaceLifecycle: true,
  OwnerReferencesPermissionEnforcement: false,
  PersistentVolumeClaimResize: true,
  PodSecurity: true,
  Priority: true,
  ResourceQuota: true,
  RuntimeClass: true,
  ServiceAccount: true,
  StorageObjectInUseProtection: true,
  TaintNodesByCondition: true,
  ValidatingAdmissionPolicy: true,
  ValidatingAdmissionWebhook: true,
};

export type PluginName = keyof typeof DEFAULT_PLUGINS;

/** What the flags of kube-apiserver decide about writes. It is plain data, since workers get it. */
export type ApiSettings = Readonly<{
  /** An IPv4 CIDR with no bits set beyond its prefix. */
  serviceRange: string;
  nodePorts: Span;
  plugins: Readonly<Record<PluginName, boolean>>;
}>;

export const DEFAULT_SETTINGS: ApiSettings = {
  serviceRange: "10.96.0.0/16",
  nodePorts: { first: 30000, last: 32767 },
  plugins: DEFAULT_PLUGINS,
};
