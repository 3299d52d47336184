// Writes the roles and bindings that a new kube-apiserver creates. Run it under `tools/kube-up`.
import { connect, expectReply } from "../api/client.js";
import { writeGenerated } from "./write-generated.js";

const KINDS = ["ClusterRole", "ClusterRoleBinding", "Role", "RoleBinding"];
const API_VERSION = "rbac.authorization.k8s.io/v1";

const open = connect();
const lines: string[] = [];
for (const kind of KINDS) {
  const path = `/apis/${API_VERSION}/${kind.toLowerCase()}s`;
  for (const { metadata, ...content } of JSON.parse(await expectReply(open, [200], { path }))
    .items) {
    const { name, namespace, labels, annotations } = metadata;
    const object = {
      apiVersion: API_VERSION,
      kind,
      metadata: { name, namespace, labels, annotations },
      ...content,
    };
    lines.push(JSON.stringify(object));
  }
}
writeGenerated(
  "apps/runtime/src/auth/generated/roles.ts",
  "roles.ts",
  `export const json: string = \`[\n${lines.join(",\n")}\n]\`;`,
);
