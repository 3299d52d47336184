import { unique } from "./harness.ts";

export function object(apiVersion, kind, name, fields = {}) {
  return { apiVersion, kind, metadata: { name }, ...fields };
}

export function withMetadata(base, metadata) {
  return { ...base, metadata: { ...base.metadata, ...metadata } };
}

export function annotated(base, annotations) {
  return withMetadata(base, { annotations: { ...base.metadata.annotations, ...annotations } });
}

export const inGroup = (group, base) => annotated(base, { "slipway.dev/group": String(group) });

export const inNamespace = (namespace, base) => withMetadata(base, { namespace });

export const namespace = (name = unique()) => object("v1", "Namespace", name);

export const configMap = (name, data = { a: "1" }) => object("v1", "ConfigMap", name, { data });

export const secret = (name, stringData) => object("v1", "Secret", name, { stringData });

/** Every server refuses it, though its fields and types are sound. */
export const invalid = (name) => configMap(name, { "not a key": "1" });

/** Ready once someone sets `data.open`. */
export const gate = (name) =>
  annotated(configMap(name), { "slipway.dev/ready": "self.data.open == 'yes'" });

export const service = (name, selector = { app: name }) =>
  object("v1", "Service", name, { spec: { selector, ports: [{ port: 80 }] } });

export function deployment(name, { replicas = 0, image = "web:1", container = {}, pod = {} } = {}) {
  const labels = { app: name };
  const spec = { containers: [{ name: "main", image, ...container }], ...pod };
  return object("apps/v1", "Deployment", name, {
    spec: { replicas, selector: { matchLabels: labels }, template: { metadata: { labels }, spec } },
  });
}

/** `managedBy` keeps a real cluster's Job controller away from it. */
export function job(name, { image = "task:1", ...spec } = {}) {
  const pod = { restartPolicy: "Never", containers: [{ name: "main", image }] };
  return object("batch/v1", "Job", name, {
    spec: { managedBy: "example.com/test", template: { spec: pod }, ...spec },
  });
}

const TIME = "2030-01-01T00:00:00Z";
const holding = (types, message) => types.map((type) => ({ type, status: "True", message }));

export const JOB_STATUS = {
  started: { startTime: TIME, active: 1 },
  complete: {
    startTime: TIME,
    completionTime: TIME,
    active: null,
    succeeded: 1,
    conditions: holding(["SuccessCriteriaMet", "Complete"], "done"),
  },
  failed: { startTime: TIME, conditions: holding(["FailureTarget", "Failed"], "out of tries") },
};

export const claim = (name, spec = {}) =>
  object("v1", "PersistentVolumeClaim", name, {
    spec: { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } }, ...spec },
  });

/** A kind in an API group of its own: `crd(extraProperties)` defines it, `widget(name, spec)` is one. */
export function widgets() {
  const group = `${unique()}.example.com`;
  const part = {
    type: "object",
    properties: { name: { type: "string" }, count: { type: "integer", default: 1 } },
  };
  const crd = (extra = {}) => {
    const properties = {
      size: { type: "integer" },
      parts: { type: "array", items: part },
      ...extra,
    };
    const spec = { type: "object", properties };
    const status = { type: "object", "x-kubernetes-preserve-unknown-fields": true };
    const schema = { openAPIV3Schema: { type: "object", properties: { spec, status } } };
    return object("apiextensions.k8s.io/v1", "CustomResourceDefinition", `widgets.${group}`, {
      spec: {
        group,
        scope: "Namespaced",
        names: { kind: "Widget", plural: "widgets" },
        versions: [
          { name: "v1", served: true, storage: true, schema, subresources: { status: {} } },
        ],
      },
    });
  };
  const widget = (name, spec = { size: 1 }) => object(`${group}/v1`, "Widget", name, { spec });
  return { group, crd, widget };
}

export function role(name, verbs = ["get"]) {
  const rules = [{ apiGroups: [""], resources: ["configmaps"], verbs }];
  return object("rbac.authorization.k8s.io/v1", "Role", name, { rules });
}

export function binding(name, roleName) {
  return object("rbac.authorization.k8s.io/v1", "RoleBinding", name, {
    roleRef: { apiGroup: "rbac.authorization.k8s.io", kind: "Role", name: roleName },
    subjects: [{ apiGroup: "rbac.authorization.k8s.io", kind: "User", name: "someone" }],
  });
}

/** `more` has further annotations of Helm's, without their prefix. */
export function helmHook(phases, base, more = {}) {
  const annotations = Object.entries({ hook: phases, ...more });
  return annotated(
    base,
    Object.fromEntries(annotations.map(([key, it]) => [`helm.sh/${key}`, it])),
  );
}

export function argoHook(phases, base, more = {}) {
  const annotations = Object.entries({ hook: phases, ...more });
  return annotated(
    base,
    Object.fromEntries(annotations.map(([key, it]) => [`argocd.argoproj.io/${key}`, it])),
  );
}
