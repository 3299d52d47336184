// Beside Kubernetes' own controllers and scheduler:
//   KUBE_NODES=2 tools/kube-up sh -c 'SLIPWAY_TEST_NODES_KUBECONFIG=$KUBECONFIG npm test -- rollout/nodes'
import { describe, expect, test } from "vitest";
import { eventually, slipway, startSlipway, tempFolder } from "../support/cli.ts";
import { unique, yamlOf } from "./harness.ts";
import * as o from "./objects.ts";

const KUBECONFIG = process.env.SLIPWAY_TEST_NODES_KUBECONFIG;

/** A workload of any kind whose Pods take the given course. */
function workload(kind, name, { course, pod, image, ...more } = {}) {
  const { spec } = o.deployment(name, { replicas: 1, pod, image });
  if (course) spec.template.metadata.annotations = { "slipway.dev/simulate": course };
  if (kind === "DaemonSet") delete spec.replicas;
  if (kind !== "Job") return o.object("apps/v1", kind, name, { spec: { ...spec, ...more } });
  spec.template.spec.restartPolicy = "Never";
  return o.object("batch/v1", kind, name, { spec: { template: spec.template, ...more } });
}

function argumentsFor(namespace, input) {
  const folder = tempFolder({ "app.yaml": yamlOf([o.namespace(namespace), ...input]) });
  return ["apply", "-f", folder, "-n", namespace, "--kubeconfig", KUBECONFIG, "-o", "json"];
}

const byName = ({ stdout }) =>
  Object.fromEntries(JSON.parse(stdout).objects.map((result) => [result.name, result]));

async function apply(namespace, input) {
  const result = await slipway([...argumentsFor(namespace, input), "--timeout", "50s"]);
  return { code: result.code, ...byName(result) };
}

describe.runIf(KUBECONFIG)("with Nodes", () => {
  test("each stuck workload says why, while it waits and in its outcome", async () => {
    const huge = [{ name: "main", image: "a", resources: { requests: { cpu: "999" } } }];
    const claim = { name: "v", persistentVolumeClaim: { claimName: "absent" } };
    const nobody = { pod: { serviceAccountName: "nobody" } };
    const cases = [
      ["Deployment", { course: "image-error" }, "Pod \\S+: container main: ImagePullBackOff"],
      ["StatefulSet", { course: "fail" }, "Pod \\S+-0: container main: CrashLoopBackOff"],
      ["DaemonSet", { course: "unready" }, "one of 2 .* readiness probe"],
      ["Deployment", { pod: { containers: huge } }, "Unschedulable .*Insufficient cpu"],
      ["Deployment", { pod: { volumes: [claim] } }, 'persistentvolumeclaim "absent" not found'],
      ["Deployment", { pod: { schedulingGates: [{ name: "hold" }] } }, "SchedulingGated by hold"],
      ["Deployment", nobody, 'serviceaccount "nobody" not found .FailedCreate'],
      ["StatefulSet", nobody, 'FailedCreate: .*"nobody" not found'],
      ["Job", nobody, 'FailedCreate: .*"nobody" not found'],
    ];
    const input = cases.map(([kind, options], n) => workload(kind, `w${n}`, options));
    const { child, output, exited } = startSlipway(argumentsFor(unique(), input));
    for (const [n, [, , cause]] of cases.entries()) {
      const line = new RegExp(`Waiting for .*/w${n}: .*${cause}`);
      await eventually(() => expect(output.stderr).toMatch(line));
    }
    child.kill("SIGINT");
    const results = byName(await exited);
    for (const [n, [, , cause]] of cases.entries()) {
      expect(results[`w${n}`].message).toMatch(new RegExp(cause));
    }
  });

  test("nothing is waited for that the spec rules out", async () => {
    const onDelete = { updateStrategy: { type: "OnDelete" } };
    const partition = { replicas: 2, updateStrategy: { rollingUpdate: { partition: 1 } } };
    const release = (image, paused) => [
      workload("DaemonSet", "agent", { image, ...onDelete }),
      workload("StatefulSet", "manual", { image, ...onDelete }),
      workload("StatefulSet", "staged", { image, ...partition }),
      workload("Deployment", "paused", { image, paused }),
      workload("Deployment", "unborn", { image, paused: true }),
      workload("DaemonSet", "nowhere", { image, pod: { nodeSelector: { no: "such" } } }),
      workload("Job", "idle", { parallelism: 0 }),
    ];
    const namespace = unique();
    expect((await apply(namespace, release("web:1", false))).code).toBe(0);
    const saying = (text) => ({ message: expect.stringContaining(text) });
    expect(await apply(namespace, release("web:2", true))).toMatchObject({
      code: 0,
      agent: saying("OnDelete"),
      manual: saying("OnDelete"),
      staged: saying("partition"),
      paused: saying("paused"),
      unborn: saying("paused"),
      nowhere: saying("no Node"),
      idle: saying("parallelism"),
    });
  });

  test("a Job with a TTL of zero counts as it ended", async () => {
    const brief = { ttlSecondsAfterFinished: 0, backoffLimit: 0 };
    const results = await apply(unique(), [
      workload("Job", "good", brief),
      o.inGroup(1, workload("Job", "bad", { ...brief, course: "fail" })),
      o.inGroup(2, o.configMap("after")),
    ]);
    expect(results).toMatchObject({
      code: 1,
      good: { outcome: "created" },
      bad: { outcome: "failed", message: expect.stringContaining("BackoffLimitExceeded") },
      after: { outcome: "blocked" },
    });
  });
});
