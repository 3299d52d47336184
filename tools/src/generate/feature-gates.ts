// Writes the feature gates of a kube-apiserver, with their defaults. Run it under `tools/kube-up`.
import { connect, expectReply } from "../api/client.js";
import { writeGenerated } from "./write-generated.js";

const GATE = /^kubernetes_feature_enabled\{name="(\w+)".*\} ([01])$/gm;

const metrics = await expectReply(connect(), [200], { path: "/metrics" });
const gates = [...metrics.matchAll(GATE)].map(([, name, value]) => `  ${name}: ${value === "1"},`);
writeGenerated(
  "apps/runtime/src/testing/envtest/generated/feature-gates.ts",
  "feature-gates.ts",
  `export const FEATURE_GATES: Readonly<Record<string, boolean>> = {\n${gates.join("\n")}\n};`,
);
