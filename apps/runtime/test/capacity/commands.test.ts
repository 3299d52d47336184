import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { nameOf } from "@slipway/client";
import {
  ClusterRoleBinding,
  CustomResourceDefinition,
  SubjectAccessReview,
} from "@slipway/client/kinds";
import { ManualClock } from "@slipway/core";
import { dump } from "js-yaml";
import { describe, expect, test } from "vitest";
import { CAPACITY_CRDS } from "../../dist/capacity/api/crds.js";
import { bookerOn } from "../../dist/capacity/booker.js";
import { overviewOf } from "../../dist/capacity/overview/overview.js";
import { predictBookings } from "../../dist/capacity/predict.js";
import { readSnapshot } from "../../dist/capacity/snapshot.js";
import { formatOverview } from "../../dist/cli/capacity/overview-text.js";
import { colorsFor } from "../../dist/cli/terminal.js";
import { sharedPool } from "../../dist/control-plane/shared-pool.js";
import { readManifests } from "../../dist/manifests/read-manifests.js";
import { applyOrThrow } from "../../dist/rollout/apply.js";
import { openStore } from "../../dist/store/state-folder.js";
import { eventually, slipway, startSlipway, tempFolder } from "../support/cli.ts";
import { startPlane } from "../support/plane.ts";
import { between, EPOCH, HOUR, hour, job, pool, reservation, startBooking } from "./support.ts";

const RUNTIME = join(import.meta.dirname, "../..");
const EXAMPLE = join(RUNTIME, "examples/gpu-week");
const booker = bookerOn(sharedPool());

describe("slipway capacity", () => {
  test("draws use over time, with who holds what", async () => {
    const { cluster, book } = await startBooking({ maintenance: [between(12, 16)] });
    await book("train", { duration: "8h", resources: { gpu: 6 } });
    await book("eval", { repeat: { cron: "0 6,18 * * *", count: 2 }, resources: { gpu: 2 } });
    await book("big", { start: hour(1) });
    const overview = await overviewOf(await readSnapshot(cluster), { booker, now: EPOCH });
    const colors = { ...colorsFor({}), bold: String, dim: String };
    expect(formatOverview(overview, { width: 90, colors })).toMatchInlineSnapshot(`
      "Pool gpus   gpu=8

                      │2030-01-07     │2030-01-07     │2030-01-07
      UTC             │00:00          │08:00          │16:00
      gpu             ▆▆▆▆▆▆▆▆▆▆▆▆████········░░░░░░░░····▂▂▂▂      peak 8 of 8
      maintenance     ························░░░░░░░░········
      default/train   ━━━━━━━━━━━━━━━━························
      default/eval    ············━━━━····················━━━━
      ▁▂▃▄▅▆▇█ peak share booked   ░ maintenance   ! over capacity

      HOLDER          PHASE    START                  END                    RESOURCES
      default/train   Active   2030-01-07T00:00:00Z   2030-01-07T08:00:00Z   gpu=6
      default/eval    Booked   2030-01-07T06:00:00Z   2030-01-07T08:00:00Z   gpu=2       and 1 more
      maintenance              2030-01-07T12:00:00Z   2030-01-07T16:00:00Z   gpu=8

      Refused, and tried again in this order
      default/big, of the pool gpus: gpu is short by 6 from 2030-01-07T01:00:00Z to 2030-01-07T03:00:00Z. The earliest start that would fit is 2030-01-07T08:00:00Z."
    `);
  });

  test("shows each team's use against its share, past use included", async () => {
    const shares = [
      { namespaces: ["default", "idle"], peak: { gpu: 6 }, average: { gpu: 3 }, window: "1d" },
      { namespaces: ["*"], average: { memory: "1Ti" }, window: "3d" },
    ];
    const capacity = { gpu: 8, memory: "2Ti" };
    const { cluster, book, put, remove, moveTo, idle } = await startBooking({
      capacity,
      policy: { shares },
    });
    await book("gone", { duration: "8h", resources: { gpu: 6 } });
    await put(
      reservation("large", { duration: "1d", resources: { memory: "2Ti" } }, "kube-public"),
    );
    await idle();
    moveTo(4);
    await remove("Reservation", "gone");
    await book("open", { duration: "1h", resources: { gpu: 2 } });
    await book("later", { start: hour(10), resources: { gpu: 5 } });
    const now = EPOCH + 4 * HOUR;
    const overview = await overviewOf(await readSnapshot(cluster), { booker, now });
    const colors = { ...colorsFor({}), bold: String, dim: String };
    expect(formatOverview(overview, { width: 90, colors }).split("\n").slice(-3)).toEqual([
      "TEAM            RESOURCE   NOW   PEAK     AVERAGE",
      "default, idle   gpu        2     5 of 6   1.5 of 3 over 1d",
      "kube-public     memory     2Ti   2Ti      0.67Ti of 1Ti over 3d",
    ]);
  });

  test("keeps a resource's name on one line, as text", async () => {
    const { cluster } = await startBooking({ capacity: { "a\u001b[2J\nb": 1 } });
    const overview = await overviewOf(await readSnapshot(cluster), { booker, now: EPOCH });
    const colors = { ...colorsFor({}), bold: String };
    const [heading] = formatOverview(overview, { width: 90, colors }).split("\n");
    expect(heading).toBe("Pool gpus   a\\u001b[2J b=1");
  });

  test("shows the truth of a folder whose controller was cut off, and changes nothing", async () => {
    const state = tempFolder();
    const window = { start: "2090-01-01T00:00:00Z", end: "2090-01-01T02:00:00Z" };
    const clock = new ManualClock(Date.parse("2020-01-01T00:00:00Z"));
    const first = await startBooking({}, { store: await openStore(state), clock });
    await first.book("over");
    await first.book("gone", { start: window.start });
    await first.book("waiter", { start: window.start });
    await first.close();
    const cutOff = await startBooking(null, { store: await openStore(state), mode: "copy" });
    await cutOff.remove("Reservation", "gone");
    await cutOff.put(reservation("lost", { pool: "nowhere" }));
    await cutOff.close();

    const { code, stdout } = await slipway(["capacity", "--state", state, "-o", "json"]);
    expect(code).toBe(0);
    const steps = [
      { at: window.start, booked: { value: 8, text: "8" } },
      { at: window.end, booked: { value: 0 } },
    ];
    const bookings = [{ name: "waiter", windows: [window], predicted: true }];
    expect(JSON.parse(stdout)).toMatchObject({
      pools: [{ name: "gpus", resources: [{ name: "gpu", steps }], bookings }],
      refused: [{ name: "lost", reason: "PoolNotFound" }],
    });
    const after = await startBooking(null, { store: await openStore(state), mode: "copy" });
    expect((await after.statusOf("waiter")).phase).toBe("Unschedulable");
  });

  test.each([
    [["capacity"], 0, "There is no CapacityPool"],
    [["capacity", "gpus"], 1, "The target's pools are: none."],
    [["capacity", "--span", "2w"], 2, '--span: "2w" is not a duration'],
    [["controller"], 2, "name a cluster with --kubeconfig or --context"],
  ])("%j in an empty folder exits %i", async (args, code, text) => {
    const cwd = tempFolder();
    const stderr = expect.stringContaining(text);
    expect(await slipway(args, { cwd })).toMatchObject({ code, stdout: "", stderr });
    expect(existsSync(join(cwd, ".slipway"))).toBe(false);
  });
});

test("slipway controller says when the CRDs are missing, and can install them", async () => {
  const { cluster, kubeconfigFile } = await startPlane();
  for (const crd of CAPACITY_CRDS) await cluster.delete(CustomResourceDefinition, nameOf(crd));
  await eventually(async () =>
    expect((await cluster.list(CustomResourceDefinition)).items).toEqual([]),
  );
  const args = ["controller", "--kubeconfig", kubeconfigFile, "--workers", "0"];
  const stderr = expect.stringContaining("slipway controller --install-crds");
  expect(await slipway(args)).toMatchObject({ code: 1, stderr });

  const { child, output, exited } = startSlipway([...args, "--install-crds"]);
  await eventually(() => expect(output.stderr).toContain("Running."));
  expect((await cluster.list(CustomResourceDefinition)).items).toHaveLength(2);
  child.kill("SIGTERM");
  expect((await exited).code).toBe(0);
});

describe("a plan", () => {
  async function notesFor(cluster, objects) {
    const notes = await predictBookings(objects, { cluster, booker, now: EPOCH });
    return objects.map((object) => notes.get(object));
  }

  test("predicts competing Reservations in a pool that is only planned", async () => {
    const { cluster } = await startBooking(null);
    const objects = [reservation("z"), reservation("a"), reservation("m", { start: hour(3) })];
    expect(await notesFor(cluster, [pool(), ...objects])).toEqual([
      undefined,
      `Would be booked from ${hour(0)} to ${hour(2)}.`,
      `Would be booked from ${hour(2)} to ${hour(4)}.`,
      expect.stringMatching(`^Would be refused: gpu is short by 8 .* fit is ${hour(4)}`),
    ]);
  });

  test("predicts edits, an overcommitted pool and a greedy Job", async () => {
    const { cluster, book } = await startBooking({ capacity: { gpu: 8, cpu: 8 } });
    await book("same", { jobSelector: {} });
    await book("edited");
    const containers = [{ resources: { requests: { cpu: 1 } } }];
    const objects = [
      pool({ capacity: { gpu: 8, cpu: 8 }, maintenance: [between(1, 3)] }),
      reservation("same", { jobSelector: {} }),
      reservation("edited", { duration: "3h" }),
      job("greedy", { pod: { containers } }),
    ];
    expect(await notesFor(cluster, objects)).toEqual([
      expect.stringMatching("^Would be overcommitted: gpu is short by 8"),
      undefined,
      `Would be booked from ${hour(3)} to ${hour(6)}.`,
      expect.stringMatching("1 cpu against none"),
    ]);
  });
});

test.each([0, 22, 4 * 24 + 21.5, 5 * 24 + 12, 82 * 24])(
  "examples/gpu-week applies twice, %d hours into a week",
  async (hours) => {
    const clock = new ManualClock(EPOCH + hours * HOUR);
    const { cluster, idle } = await startBooking(null, { clock, simulate: true });
    const manifests = await readManifests([EXAMPLE], {});
    for (const _ of ["first", "again"]) {
      await applyOrThrow(manifests, { cluster, pool: sharedPool(), timeoutMs: 60_000 });
      await idle();
    }
    const { reservations } = await readSnapshot(cluster);
    expect(reservations.map(({ metadata, status }) => [metadata.name, status.window])).toEqual([
      ["training", between(hours, hours + 60)],
      ["nightly-eval", expect.anything()],
      ["fine-tuning", between(hours + 60, hours + 96)],
    ]);
  },
);

test("deploy/crds.yaml is what the source defines; vitest -u writes it", async () => {
  const documents = CAPACITY_CRDS.map((crd) => dump(crd, { noRefs: true, lineWidth: 100 }));
  const heading = "# Generated from src/capacity/api/crds.ts. Do not edit.\n";
  const file = join(RUNTIME, "deploy/crds.yaml");
  await expect(heading + documents.join("---\n")).toMatchFileSnapshot(file);
});

test("applying a Reservation prints its window", async () => {
  const objects = [pool(), reservation("a", { start: "2090-01-01T00:00:00Z", duration: "1d" })];
  const cwd = tempFolder();
  writeFileSync(join(cwd, "all.yaml"), objects.map((it) => dump(it)).join("---\n"));
  for (const _ of ["first", "again"]) {
    const { code, stdout } = await slipway(["apply", "-f", "all.yaml"], { cwd });
    expect([code, stdout]).toEqual([
      0,
      expect.stringContaining("Booked from 2090-01-01T00:00:00Z to 2090-01-02T00:00:00Z."),
    ]);
  }
});

test.each([
  ["view", "list", "reservations", true],
  ["view", "create", "reservations", false],
  ["edit", "list", "reservations", true],
  ["edit", "delete", "reservations", true],
  ["admin", "create", "reservations", true],
  ["edit", "update", "reservations/status", false],
  ["edit", "list", "capacitypools", true],
  ["edit", "patch", "capacitypools", false],
])("with deploy/roles.yaml, that %s may %s %s is %s", async (role, verb, path, allowed) => {
  const { cluster } = await startBooking(null);
  const manifests = await readManifests([join(RUNTIME, "deploy/roles.yaml")], {});
  await applyOrThrow(manifests, { cluster, pool: sharedPool(), timeoutMs: 60_000 });
  await cluster.create(ClusterRoleBinding, {
    metadata: { name: "ann" },
    roleRef: { kind: "ClusterRole", name: role },
    subjects: [{ kind: "User", name: "ann" }],
  });
  const [resource, subresource] = path.split("/");
  const resourceAttributes = { group: "slipway.dev", verb, resource, subresource };
  const review = { metadata: {}, spec: { user: "ann", resourceAttributes } };
  expect((await cluster.create(SubjectAccessReview, review)).status.allowed).toBe(allowed);
});

test("deploy/ is accepted as a whole", async () => {
  const { cluster } = await startBooking(null, { simulate: true });
  const manifests = await readManifests([join(RUNTIME, "deploy")], {});
  await applyOrThrow(manifests, { cluster, pool: sharedPool(), timeoutMs: 60_000 });
  expect(manifests).toHaveLength(9);
});
