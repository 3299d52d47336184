import { connect, expectReply } from "../../api/client.js";
import { deployment } from "../../api/load-objects.js";

const COUNT = 60;
const PATIENCE_MS = 30_000;
const GROUP = "admissionregistration.k8s.io/v1";
const CONTAINERS = "object.spec.template.spec.containers";

/** The usual shapes of a rule. `n` makes each policy's text its own. The load passes them all. */
const EXPRESSIONS = [
  (n: number) =>
    `${CONTAINERS}.all(c, !c.image.endsWith(':latest') && !c.image.startsWith('r${n}.example/'))`,
  (n: number) => `${CONTAINERS}.all(c, !has(c.ports) || c.ports.all(p, p.containerPort != ${n}))`,
  (n: number) => `${CONTAINERS}.all(c, c.?env.orValue([]).all(e, !e.name.matches('^SECRET_${n}')))`,
  (n: number) =>
    `${CONTAINERS}.all(c, quantity(c.?resources.limits.memory.orValue('0')).isLessThan(quantity('${n + 1}Gi')))`,
  (n: number) => `object.kind != 'Deployment' || object.spec.replicas <= ${n + 10}`,
  (n: number) => `!object.metadata.labels.exists(key, key in ['debug', 'test-${n}'])`,
];

/** Resolves once the last of them is seen to refuse something. */
export async function installPolicies(kubeconfig: string): Promise<void> {
  const open = connect(kubeconfig);
  const rule = {
    apiGroups: ["apps"],
    apiVersions: ["v1"],
    operations: ["CREATE", "UPDATE"],
    resources: ["deployments"],
  };
  for (let n = 0; n < COUNT; n++) {
    const name = `policy-${n}`;
    const validations = [{ expression: EXPRESSIONS[n % EXPRESSIONS.length]?.(n) }];
    const specs = {
      validatingadmissionpolicies: { matchConstraints: { resourceRules: [rule] }, validations },
      validatingadmissionpolicybindings: { policyName: name, validationActions: ["Deny"] },
    };
    for (const [plural, spec] of Object.entries(specs)) {
      const body = JSON.stringify({ metadata: { name }, spec });
      await expectReply(open, [201], { method: "POST", path: `/apis/${GROUP}/${plural}`, body });
    }
  }
  const metadata = { name: "refused", labels: { [`test-${COUNT - 1}`]: "yes" } };
  const body = JSON.stringify({ ...deployment("refused", 0, "app:1"), metadata });
  const probe = {
    method: "POST",
    path: "/apis/apps/v1/namespaces/default/deployments?dryRun=All",
    body,
  };
  for (const end = Date.now() + PATIENCE_MS; Date.now() < end; ) {
    if ((await expectReply(open, [201, 422], probe)).includes(`policy-${COUNT - 1}`)) return;
  }
  throw new Error("the policies did not take effect");
}
