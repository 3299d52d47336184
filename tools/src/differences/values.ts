// Values of the right type for a field: some plausible, and some on the edges of Kubernetes' rules.
import type { JsonValue } from "@slipway/core";
import type { Random } from "../random.js";
import type { Schema, Schemas } from "./schemas.js";

const words = (text: string): string[] => text.split(" ");

const TEXTS = [
  ...words(
    "a a a b v app A_b /a ../a a.example a.example/b 192.0.2.7 Always None Exists Other * 1 -a a:b a%b kubernetes.io/a",
  ),
  ...["", "a b", " a", "a".repeat(64), "a".repeat(254)],
];

/** Texts that mean something in a field, by the end of its name. The first pattern that matches counts. */
const HINTS: readonly (readonly [RegExp, readonly string[]])[] = [
  [
    /cidrs?$|except|ranges$/i,
    words("192.0.2.0/24 192.0.2.0/26 192.0.2.1/24 2001:db8::/64 10.0.0.0/33 010.0.0.0/8"),
  ],
  [
    /ips?$|^addresses$|nameservers/i,
    words("192.0.2.8 2001:db8::1 127.0.0.1 0.0.0.0 169.254.0.1 192.000.2.1 ::ffff:192.0.2.1 None"),
  ],
  [/^hosts?$|searches/, words("*.a.example a.example. _a.example b.example .")],
  [
    /^fieldPath$/,
    words(
      "metadata.name metadata.labels metadata.labels['a'] spec.nodeName status.podIP status.phase spec.host .size",
    ),
  ],
  [/path$/i, words("/ /a/ //a /a/../b a/b ..a /a%2fb .spec.size .status.replicas .spec")],
  [
    /^resource(Name)?$/,
    words("limits.cpu requests.memory limits.hugepages-2Mi limits.ephemeral-storage cpu memory"),
  ],
  [/^(resources|verbs)$/, words("pods pods/log */* */log pods/* get")],
  [
    /^url$/,
    words(
      "https://a.example/b http://a.example https://u:p@a.example https://a.example?q https://a.example#f https://",
    ),
  ],
  [
    /expression$|^rule$/i,
    ["true", "1", "'a'", "object.a == 1", "self.size > 0", "has(", "params.a"],
  ],
  [/^apiVersions?$|versions?$/i, words("v1 v1beta1 apps/v1 a/b/c")],
  [/groups?$/i, words("apps rbac.authorization.k8s.io a.example")],
  [
    /^kind$/,
    words(
      "Role ClusterRole User Group ServiceAccount PersistentVolumeClaim VolumeSnapshot Deployment",
    ),
  ],
  [/^image$/, words("app app:latest a.example:80/app app@sha256:0 App:1 app:")],
  [
    /^schedule$/,
    [
      "0 0 * * 7",
      "@hourly",
      "@every 1h",
      "*/0 * * * *",
      "TZ=UTC * * * * *",
      "* * * *",
      "1-5/2 ? * JAN mon",
    ],
  ],
  [/^timeZone$/, words("UTC Europe/Paris Local PST IST EST utc europe/paris")],
  [/^operator$/, words("In NotIn Exists DoesNotExist Gt Lt Equal")],
  [
    /^type$/,
    words(
      "object string integer array Pod Container Resource Pods Value Utilization Percent Warning Opaque kubernetes.io/basic-auth Exempt Reject",
    ),
  ],
  [/^format$/, words("int32 date byte")],
  [/^finalizers$/, words("orphan foregroundDeletion kubernetes")],
  [/indexes$/i, words("0 0-2 1,0 0-9 2-1")],
  [
    /policy$|^action$|^scope$|mode$|^strategy$/i,
    words(
      "Never Retain Delete Max Disabled Fail Ignore Allow Cluster Namespace Namespaced Recursive Enabled IfPossible Webhook NotRequired RestartContainer",
    ),
  ],
];

const KEYS = [...words("a a b app A_b a.example/b /a kubernetes.io/a"), "", "a b"];
const RESOURCES = words(
  "cpu cpu memory storage pods ephemeral-storage hugepages-2Mi a.example/b requests.cpu requests.a.example/b count/pods kubernetes.io/a a A_b",
);
const ANNOTATIONS = words(
  "container.apparmor.security.beta.kubernetes.io/app seccomp.security.alpha.kubernetes.io/pod controller.kubernetes.io/pod-deletion-cost " +
    "kubernetes.io/config.mirror kubernetes.io/ingress.class service.kubernetes.io/topology-mode service.beta.kubernetes.io/load-balancer-source-ranges " +
    "volume.beta.kubernetes.io/storage-class",
);
const INTEGERS = [-1, 0, 0, 1, 1, 2, 3, 80, 101, 600, 30_080, 65_536, 2 ** 31 - 1];

const BY_TYPE_NAME: Readonly<Record<string, readonly JsonValue[]>> = {
  Quantity: words("0 1 1 2 1.5 -1 100m 0.0001 1Gi 4Mi 3Mi 1e3"),
  IntOrString: [-1, 0, 1, 80, 65_536, "http", "0%", "50%", "101%", "1", "", "A_b"],
  Time: ["2030-01-01T00:00:00Z", null],
  MicroTime: ["2030-01-01T00:00:00.000000Z", null],
  RawExtension: [{}, { a: 2 }, [1], "a"],
};
const ANYTHING: readonly JsonValue[] = [1, 1.5, "a", true, {}, { a: 1 }, []];

export class Values {
  readonly #random: Random;
  readonly #schemas: Schemas;

  constructor(random: Random, schemas: Schemas) {
    this.#random = random;
    this.#schemas = schemas;
  }

  /** `field` is the name of the nearest field. Deeper values have fewer optional parts. */
  of(schema: Schema, field: string, depth = 0): JsonValue {
    const random = this.#random;
    const known =
      BY_TYPE_NAME[schema["x-kubernetes-int-or-string"] ? "IntOrString" : (schema.name ?? "")];
    if (known) return random.pick(known);
    if (schema.enum && random.chance(80)) return random.pick(schema.enum);
    if (schema.type === "boolean") return random.chance(50);
    if (schema.type === "integer") return random.pick(INTEGERS);
    if (schema.type === "number") return random.pick([...INTEGERS, 0.5, 0.3]);
    if (schema.type === "string") return this.#text(schema, field);
    if (schema.type === "array") {
      const items = this.#schemas.resolve(schema.items);
      return Array.from({ length: random.pick([0, 1, 1, 1, 2, 2]) }, () =>
        this.of(items, field, depth + 1),
      );
    }
    if (schema.properties) return this.#struct(schema, depth);
    if (!schema.additionalProperties) return random.pick(ANYTHING);
    const values = this.#schemas.resolve(schema.additionalProperties);
    const keys = Array.from({ length: random.pick([0, 1, 1, 2]) }, () =>
      this.keyFor(values, field),
    );
    return Object.fromEntries(keys.map((key) => [key, this.of(values, "", depth + 1)]));
  }

  /** A key for a map that has such values. */
  keyFor(values: Schema, field: string): string {
    if (values.name === "Quantity") return this.#random.pick(RESOURCES);
    return this.#random.pick(
      field === "annotations" && this.#random.chance(50) ? ANNOTATIONS : KEYS,
    );
  }

  #text({ format }: Schema, field: string): string {
    if (format === "byte") return this.#random.pick(["", "YQ==", "e30="]);
    const hints = HINTS.find(([pattern]) => pattern.test(field))?.[1];
    return this.#random.pick(hints && this.#random.chance(60) ? hints : TEXTS);
  }

  #struct({ properties = {}, required = [] }: Schema, depth: number): JsonValue {
    const random = this.#random;
    const names = new Set(required.filter(() => random.chance(92)));
    const extras = depth > 4 ? 0 : random.pick([0, 1, 1, 2]);
    for (let count = 0; count < extras; count++) names.add(random.pick(Object.keys(properties)));
    const fields = [...names].filter((name) => properties[name]);
    return Object.fromEntries(
      fields.map((name) => [
        name,
        this.of(this.#schemas.resolve(properties[name]), name, depth + 1),
      ]),
    );
  }
}
