import { ConfigMap, Deployment, Namespace, Pod, Secret } from "@slipway/client/kinds";
import { admission, controller, defineKind, manifestsFor, run, watch } from "@slipway/controller";
import { expect, test } from "vitest";
import { z } from "zod";

const base = {
  group: "example.com",
  version: "v1",
  kind: "App",
  spec: z.object({ size: z.int() }),
};
const define = (options) => defineKind({ ...base, ...options });
const withField = (field) => () =>
  define({ spec: z.object({ deep: z.array(z.object({ field })) }) });
const reconcile = () => {};
const App = define({});
const apps = controller(App, { owns: [Deployment], reads: [ConfigMap], reconcile });
const place = { name: "apps", namespace: "ops", image: "apps:1" };
const cluster = { watch() {} };
const tree = z.object({
  get children() {
    return z.array(tree);
  },
});

test.each([
  ["refinement", z.string().refine(Boolean)],
  ["refinement", z.object({}).refine(Boolean).optional().describe("wrapped")],
  ["transform", z.string().transform(Number)],
  ["trim", z.string().trim()],
  ["catch", z.string().catch("a")],
  ["Date", z.date()],
  ["bigint", z.bigint()],
  ["Map", z.map(z.string(), z.string())],
  ["tuple", z.tuple([z.int(), z.string()])],
  ["union of boolean and string", z.union([z.string(), z.boolean()])],
  [
    "union of object and object",
    z.discriminatedUnion("t", [z.object({ t: z.literal(1) }), z.object({ t: z.literal(2) })]),
  ],
  ["one type", z.literal(["a", 1])],
  ["flags", z.string().regex(/a/i)],
  ['cannot have "(?="', z.string().regex(/(?=a)/)],
  ['cannot have "\\1"', z.string().regex(/(a)\1/)],
  ["keys cannot be constrained", z.record(z.string().max(3), z.int())],
  ["both named fields", z.object({ a: z.int() }).catchall(z.int())],
  ['"not"', z.never()],
  ["varies", z.number().default(Math.random)],
  ["null alone", z.null()],
  ["recursive", tree],
])("what a CRD cannot express is refused with its path: %s", (words, field) => {
  expect(withField(field)).toThrow("defineKind(App).spec.deep[*].field");
  expect(withField(field)).toThrow(words);
});

test.each([
  ["defineKind(App).group", () => define({ group: "example" })],
  ["defineKind(app).kind", () => define({ kind: "app" })],
  ["defineKind(App).scoep", () => define({ scoep: "Cluster" })],
  ["defineKind(App).spec", () => define({ spec: { size: z.int() } })],
  ["defineKind(App).spec", () => define({ spec: z.string() })],
  [
    "defineKind(App).spec.size",
    () => define({ spec: z.object({ size: z.int().min(1).default(0) }) }),
  ],
  [
    "defineKind(App).status.conditions",
    () => define({ status: z.object({ conditions: z.int() }) }),
  ],
  [
    "defineKind(App).columns[0].jsonPath",
    () => define({ columns: [{ name: "S", jsonPath: ".spec.sise" }] }),
  ],
  [
    "defineKind(App).scale.status",
    () => define({ scale: { spec: ".spec.size", status: ".spec.size" } }),
  ],
  [
    "defineKind(App).rules[0].path",
    () => define({ rules: [{ rule: "true", path: ".spec.sise" }] }),
  ],
  [
    "defineKind(App).versions.v0.down",
    () => define({ versions: { v0: { spec: base.spec, up() {} } } }),
  ],
  ["controller(kind)", () => controller("App", { reconcile })],
  ["controller(App).reconcile", () => controller(App, {})],
  ["controller(App).own", () => controller(App, { own: [Pod], reconcile })],
  ["controller(App).owns[1]", () => controller(App, { owns: [Pod, undefined], reconcile })],
  ["controller(App).owns[0]", () => controller(App, { owns: [Namespace], reconcile })],
  ["controller(App).concurrency", () => controller(App, { concurrency: 0, reconcile })],
  ["controller(App).watches[0]", () => controller(App, { watches: [Pod], reconcile })],
  [
    "controller(App).rights[0].verbs",
    () => controller(App, { rights: [{ kind: Pod }], reconcile }),
  ],
  ["admission(Pod)", () => admission(Pod, {})],
  ["manifestsFor().image", () => manifestsFor([apps], { name: "a", namespace: "b" })],
  [
    "manifestsFor().webhooks.url",
    () => manifestsFor([apps], { ...place, webhooks: { url: "http://a" } }),
  ],
  ["manifestsFor(controllers)[1]", () => manifestsFor([apps, apps], place)],
  ["run(controllers)", () => run(apps, { cluster })],
  ["run().cluster", () => run([apps], { cluster: Promise.resolve(cluster) })],
  ["run().leaderelection", () => run([apps], { cluster, leaderelection: true })],
  [
    "run().leaderElection",
    () => run([apps], { cluster, leaderElection: { renewDeadline: "20s" } }),
  ],
  [
    "run().cache.selectors[0].kind",
    () => run([apps], { cluster, cache: { selectors: [{ kind: Pod }] } }),
  ],
  [
    "run().cache.selectors[0].labels",
    () => run([apps], { cluster, cache: { selectors: [{ kind: App, labels: "a b" }] } }),
  ],
])("a mistake at %s fails at once, and names that place", async (path, attempt) => {
  await expect(async () => attempt()).rejects.toMatchObject({ code: "INVALID_DEFINITION", path });
});

test("a CRD has its names, scope, columns and versions", () => {
  const versions = {
    v0: { spec: base.spec, up: reconcile, down: reconcile, deprecated: "Use v1." },
  };
  const columns = [
    { name: "Size", jsonPath: ".spec.size" },
    { name: "Age", jsonPath: ".metadata.creationTimestamp" },
  ];
  expect(define({ kind: "Policy", scope: "Cluster", columns, versions }).crd).toMatchObject({
    metadata: { name: "policies.example.com" },
    spec: {
      scope: "Cluster",
      versions: [
        {
          name: "v1",
          storage: true,
          additionalPrinterColumns: [{ type: "integer" }, { type: "date" }],
        },
        { name: "v0", storage: false, deprecated: true, deprecationWarning: "Use v1." },
      ],
    },
  });
  expect(["Ingress", "Gateway", "Box"].map((kind) => define({ kind }).plural)).toEqual([
    "ingresses",
    "gateways",
    "boxes",
  ]);
});

/** A line for each rule, after the namespace in which it holds. */
function rightsIn(manifests) {
  return manifests.flatMap(({ metadata, rules = [] }) =>
    rules.map(({ resources, resourceNames = [], verbs }) =>
      [metadata.namespace ?? "*", resources, ...resourceNames, verbs].join(" "),
    ),
  );
}

test("the role has what the definition implies, and no more", () => {
  const manifests = manifestsFor([apps], place);
  expect(manifests.map(({ kind }) => kind).join(" ")).toBe(
    "CustomResourceDefinition ServiceAccount ClusterRole ClusterRoleBinding Role RoleBinding Deployment",
  );
  expect(rightsIn(manifests)).toEqual([
    "* configmaps get,list,watch",
    "* events create,patch",
    "* deployments get,list,watch,create,update,patch,delete",
    "* apps get,list,watch",
    "* apps/finalizers update",
    "* apps/status update,patch",
    "ops leases create",
    "ops leases apps.example.com get,list,watch,update",
  ]);
});

test("rights can be added, and limited to namespaces, and another's kind is not installed", () => {
  const theirs = controller(define({ external: true }), {
    watches: [watch(Namespace, () => [])],
    rights: [{ kind: Pod, subresource: "log", verbs: ["get"] }],
    reconcile,
    finalize: reconcile,
  });
  const manifests = manifestsFor([theirs], {
    ...place,
    namespaces: ["shop"],
    leaderElection: false,
  });
  expect(manifests[0].kind).toBe("ServiceAccount");
  expect(rightsIn(manifests)).toEqual([
    "* namespaces get,list,watch",
    "shop events create,patch",
    "shop pods/log get",
    "shop apps get,list,watch,patch",
  ]);
});

test("webhooks get a Service, rights to their own certificate alone, and spare their own namespace", () => {
  const guard = admission(Secret, { validate() {} });
  const manifests = manifestsFor([guard], place);
  expect(rightsIn(manifests)).toEqual([
    "* validatingwebhookconfigurations secrets-webhooks get,list,watch,update",
    "ops secrets secrets-webhooks get,list,watch,create,patch",
  ]);
  expect(manifests.some(({ kind }) => kind === "Service")).toBe(true);
  expect(manifests.at(-1).webhooks).toMatchObject([
    {
      clientConfig: { service: { name: "apps", namespace: "ops" } },
      namespaceSelector: {
        matchExpressions: [{ operator: "NotIn", values: ["kube-system", "ops"] }],
      },
    },
  ]);
  expect(
    rightsIn(manifestsFor([guard], { ...place, webhooks: { certificateSecret: "tls" } })),
  ).toEqual([]);
});
