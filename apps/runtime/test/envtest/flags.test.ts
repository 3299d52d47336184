import { readFileSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { NO_RESOURCE } from "../../dist/conventions/request-info.js";
import { settingsOf, withheldVersions } from "../../dist/testing/envtest/api-flags.js";
import { isRecorded, parsePolicy } from "../../dist/testing/envtest/audit-policy.js";
import { accessOf } from "../../dist/testing/envtest/credential-flags.js";
import { API_SERVER_FLAGS } from "../../dist/testing/envtest/flag-tables.js";
import { Flags } from "../../dist/testing/envtest/flags.js";

function read(line) {
  const flags = new Flags(line.split(" "), API_SERVER_FLAGS);
  const withheld = withheldVersions(flags, ["v1", "apps/v1", "batch/v1"]);
  return { ...settingsOf(flags), ...accessOf(flags), withheld };
}

test("a flag means the same however it is spelt", () => {
  const spellings = [
    (value) => [`--a-b=${value}`],
    (value) => ["--a-b", value],
    (value) => [`-a-b=${value}`, ""],
    (value) => ["--quiet", `--a_b=${value}`],
  ];
  const uses = fc.tuple(fc.constantFrom(...spellings), fc.stringMatching(/^[a-z][a-z=/ -]*[a-z]$/));
  const agrees = fc.property(fc.array(uses, { minLength: 1 }), (given) => {
    const args = given.flatMap(([spell, value]) => spell(value));
    const flags = new Flags(args, { honoured: ["a-b"], harmless: ["quiet"], fixed: {} });
    expect(flags.list("a-b")).toEqual(given.map(([, value]) => value));
    expect(flags.text("a-b")).toBe(given.at(-1)[1]);
  });
  fc.assert(agrees, { seed: 1 });
});

test.each([
  [
    "-v 4 --audit-log-maxage=1 --allow-privileged --insecure-port=0",
    { serviceRange: "10.0.0.0/24" },
  ],
  ["--service-cluster-ip-range=172.20.3.7/20", { serviceRange: "172.20.0.0/20" }],
  ["--service-node-port-range=100+5", { nodePorts: { first: 100, last: 105 } }],
  ["--feature-gates=WatchList=true,kube:ImageVolume=false,KubeletPSI=false", { withheld: [] }],
  ["--feature-gates=ImageVolume=true --feature-gates=ImageVolume=false", { withheld: [] }],
  ["--runtime-config=api/alpha=false,apps/v1,batch/v1=false", { withheld: ["batch/v1"] }],
  ["--runtime-config=api/all=false,api/v1=true,batch/v1=true", { withheld: ["apps/v1"] }],
  ["--disable-admission-plugins=Priority,NodeRestriction", { plugins: { Priority: false } }],
  ["--enable-admission-plugins=NamespaceExists,Priority", { plugins: { Priority: true } }],
  [
    "--authorization-mode=RBAC --anonymous-auth=false",
    { allowsAll: false, allowsAnonymous: false },
  ],
  ["--authorization-mode=RBAC,AlwaysAllow", { allowsAll: true, allowsAnonymous: false }],
])("%s is accepted", (line, expected) => {
  expect(read(line)).toMatchObject(expected);
});

test.each([
  ["--allow-privileged=false", '"false"'],
  ["--anonymous-auth=maybe", "maybe"],
  ["--authorization-mode=Webhook", "Webhook"],
  ["--constructor", "cannot honour"],
  ["--disable-admission-plugins=Typo", "no plugin Typo"],
  ["--enable-admission-plugins=AlwaysPullImages", "AlwaysPullImages"],
  ["--enable-admission-plugins=Priority --disable-admission-plugins=Priority", "Priority"],
  ["--feature-gates=AllBeta=false", "AllBeta=false"],
  ["--feature-gates=ImageVolume=true", "ImageVolume=true"],
  ["--feature-gates=Typo=false", "no gate Typo"],
  ["--runtime-config=api/all=true", "api/all=true"],
  ["--runtime-config=apps/v1/deployments=false", "apps/v1/deployments"],
  ["--runtime-config=v1=false", "core API"],
  ["--service-cluster-ip-range=10.0.0.0/24,fd00::/108", "IPv4"],
  ["--service-cluster-ip-range=10.0.0.300/24", "IPv4"],
  ["--service-node-port-range=9-1", "9-1"],
  ["--token-auth-file=missing.csv", "missing.csv"],
])("%s is refused by name", (line, detail) => {
  const [name] = line.split("=");
  expect(() => read(line)).toThrow(new RegExp(`^${name}: .*${detail}`));
});

test("the manual names each flag that is honoured or fixed", () => {
  const manual = readFileSync(new URL("../../../../docs/envtest.md", import.meta.url), "utf8");
  const names = [...API_SERVER_FLAGS.honoured, ...Object.keys(API_SERVER_FLAGS.fixed)];
  expect(names.filter((name) => !manual.includes(`\`--${name}`))).toEqual([]);
});

const POD_LOG = { resource: "pods", subresource: "log", namespace: "shop", name: "a" };

test.each([
  [{}, POD_LOG, true],
  [{ omitStages: ["ResponseComplete"] }, POD_LOG, false],
  [{ users: ["bob"] }, POD_LOG, false],
  [{ userGroups: ["ops"], verbs: ["get"], namespaces: ["shop"] }, POD_LOG, true],
  [{ resources: [{ resources: ["pods"] }] }, POD_LOG, false],
  [{ resources: [{ resources: ["*/log"], resourceNames: ["a"] }] }, POD_LOG, true],
  [{ resources: [{ group: "apps" }] }, POD_LOG, false],
  [{ nonResourceURLs: ["*"] }, POD_LOG, false],
  [{ nonResourceURLs: ["/api*"] }, { path: "/apis" }, true],
  [{ namespaces: [""] }, { path: "/apis" }, false],
])("the audit rule %j on %j records: %s", (rule, target, expected) => {
  const rules = [{ level: "Metadata", ...rule }];
  const info = {
    ...NO_RESOURCE,
    ...target,
    verb: "get",
    user: { username: "ann", groups: ["ops"] },
  };
  const policy = parsePolicy(JSON.stringify({ kind: "Policy", rules }));
  expect(isRecorded(policy, info, "ResponseComplete")).toBe(expected);
});

test("an audit level that records bodies is refused", () => {
  expect(() => parsePolicy("kind: Policy\nrules: [{ level: Request }]")).toThrow("rules[0].level");
});
