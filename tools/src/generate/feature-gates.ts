// Writes the feature gates of a kube-apiserver, with their defaults. Run it under `tools/kube-up`.
import { mkdirSync, writeFileSync } from "node:fs";
import { connect, expectReply } from "../api/client.js";
import { repositoryPath } from "../paths.js";

const GATE = /^kubernetes_feature_enabled\{name="(\w+)".*\} ([01])$/gm;

const metrics = await expectReply(connect(), [200], { path: "/metrics" });
const gates = [...metrics.matchAll(GATE)].map(([, name, value]) => `  ${name}: ${value === "1"},`);
const folder = repositoryPath("apps/runtime/src/testing/envtest/generated");
const notice =
  "// Generated from Kubernetes 1.34 by tools/src/generate/feature-gates.ts. Do not edit.";
mkdirSync(folder, { recursive: true });
writeFileSync(
  `${folder}/feature-gates.ts`,
  `${notice}\nexport const FEATURE_GATES: Readonly<Record<string, boolean>> = {\n${gates.join("\n")}\n};\n`,
);
