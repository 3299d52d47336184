// The scheduler keeps running counts. This compares its verdicts with a look at every Pod.
import fc from "fast-check";
import { expect, test } from "vitest";
import { Fleet } from "../../dist/controllers/scheduler/fleet.js";
import { judge } from "../../dist/controllers/scheduler/judge.js";
import { residentOf } from "../../dist/controllers/scheduler/resident.js";

const CPUS = 4;
const NODES = ["n0", "n1", "n2"];
const oneOf = fc.constantFrom;
const maybe = (value) => fc.option(value, { nil: undefined, freq: 2 });
const apps = oneOf("a", "b");
const pods = fc.record({
  name: oneOf(..."pqrstu"),
  namespace: oneOf("x", "x", "y"),
  app: apps,
  cpu: fc.nat(2),
  priority: fc.nat(2),
  avoids: maybe(apps),
  spreads: maybe(apps),
});
const steps = fc.oneof(
  { weight: 6, arbitrary: fc.record({ pod: pods, isDeleted: oneOf(false, false, false, true) }) },
  { weight: 1, arbitrary: fc.record({ node: oneOf(...NODES), zone: oneOf("east", "west") }) },
);

function asObject({ name, namespace, app, cpu, priority, avoids, spreads }) {
  const term = (app) => ({ labelSelector: { matchLabels: { app } }, topologyKey: "zone" });
  const spread = { ...term(spreads), maxSkew: 1, whenUnsatisfiable: "DoNotSchedule" };
  const podAntiAffinity = { requiredDuringSchedulingIgnoredDuringExecution: [term(avoids)] };
  const spec = {
    priority,
    containers: [{ name: "app", resources: { requests: { cpu: String(cpu) } } }],
    affinity: avoids && { podAntiAffinity },
    topologySpreadConstraints: spreads && [spread],
  };
  return { metadata: { name, namespace, labels: { app } }, spec, status: {} };
}

function fits(pod, node, placed, zones) {
  const inZone = (zone) =>
    placed.filter((it) => it.namespace === pod.namespace && zones[it.node] === zone);
  const count = (zone) => inZone(zone).filter(({ app }) => app === pod.spreads).length;
  const used = placed.reduce((sum, it) => sum + (it.node === node ? it.cpu : 0), 0);
  const fewest = Math.min(...Object.values(zones).map(count));
  return (
    used + pod.cpu <= CPUS &&
    !inZone(zones[node]).some(({ app, avoids }) => app === pod.avoids || avoids === pod.app) &&
    count(zones[node]) + Number(pod.app === pod.spreads) - fewest <= 1
  );
}

test("after any history, a Pod is placed or preempts exactly where a plain count says it can", () => {
  const outcomes = new Set();
  const agrees = fc.property(fc.array(steps, { minLength: 20, maxLength: 40 }), (history) => {
    const fleet = new Fleet(() => ({}));
    const zones = {};
    const placed = new Map();
    function setZone(name, zone) {
      const status = { allocatable: { cpu: String(CPUS), pods: "99" } };
      zones[name] = zone;
      fleet.setNode(name, { metadata: { name, labels: { zone } }, status });
    }
    function remove(key) {
      fleet.setResident(key, undefined);
      placed.delete(key);
    }
    for (const name of NODES) setZone(name, name === "n0" ? "east" : "west");

    for (const [turn, { node, zone, pod, isDeleted }] of history.entries()) {
      if (node) setZone(node, zone);
      if (!pod) continue;
      const waiting = residentOf(asObject(pod), { nodeName: "", nominatedNodeName: "" });
      remove(waiting.key);
      if (isDeleted) continue;
      fleet.setResident(waiting.key, waiting);
      const verdict = judge(waiting, { fleet, budgetsIn: () => [] }, turn);
      const all = [...placed.values()];
      const fitsWithoutLesser = (name) =>
        fits(
          pod,
          name,
          all.filter((it) => it.node !== name || it.priority >= pod.priority),
          zones,
        );
      const nodeName = verdict.nodeName ?? verdict.nominatedNodeName;
      expect(verdict.outcome === "bind").toBe(NODES.some((name) => fits(pod, name, all, zones)));
      expect(nodeName !== "").toBe(NODES.some(fitsWithoutLesser));
      outcomes.add(`${verdict.outcome} ${nodeName !== ""}`);
      if (!nodeName) continue;

      for (const victim of verdict.victims ?? []) {
        expect(victim.priority).toBeLessThan(pod.priority);
        remove(victim.key);
      }
      expect(fits(pod, nodeName, [...placed.values()], zones)).toBe(true);
      fleet.setResident(waiting.key, { ...waiting, nodeName });
      placed.set(waiting.key, { ...pod, node: nodeName });
    }
  });
  fc.assert(agrees, { seed: 1, numRuns: 200 });
  expect(outcomes.size).toBe(3);
});
