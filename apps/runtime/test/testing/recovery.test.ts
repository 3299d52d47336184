import { randomUUID } from "node:crypto";
import { ConfigMap, Secret } from "@slipway/client/kinds";
import { controller, FinalError } from "@slipway/controller";
import { expect, test } from "vitest";
import { checkRecovery } from "../../dist/testing/index.js";
import { named, painter, Widget } from "./support.ts";

async function scenario({ cluster, settled }) {
  await cluster.create(ConfigMap, named("settings", { data: { size: "large" } }));
  await cluster.create(Widget, named("w"));
  await settled();
}

const rights = [ConfigMap, Secret].map((kind) => ({ kind, verbs: ["get", "create", "patch"] }));
const verdictOn = (build) =>
  checkRecovery({
    controllers: () => [controller(Widget, { rights, ...build() })],
    scenario,
  }).catch((error) => `${error.code} ${error.message}`);

test("a sound controller passes, with three runs for each write and two undisturbed", async () => {
  expect(await checkRecovery({ controllers: () => [painter()], scenario })).toEqual({ runs: 8 });
});

test("random values, random names and generated names are no difference", async () => {
  const verdict = await verdictOn(() => ({
    owns: [ConfigMap, Secret],
    async reconcile(_, context) {
      const token = (await context.get(Secret, "w"))?.data.token ?? btoa(randomUUID());
      await context.apply(Secret, named("w", { data: { token } }));
      await context.apply(ConfigMap, named(`for-${atob(token).slice(0, 8)}`));
      return { status: { note: String(context.clock.now() > 0) } };
    },
  }));
  expect(verdict).toEqual({ runs: 11 });
});

test("a crash between two writes that belong together is caught", async () => {
  const verdict = await verdictOn(() => ({
    async reconcile(_, { cluster }) {
      if (await cluster.get(ConfigMap, "volume")) return;
      await cluster.create(ConfigMap, named("volume"));
      await cluster.create(ConfigMap, named("backup"));
    },
  }));
  expect(verdict).toMatch(
    /^NOT_RECOVERED .* a crash after write 1 of 3, create configmaps operator-system\/volume/,
  );
  expect(verdict).toContain("ConfigMap operator-system/backup is missing");
});

test("what is only in memory does not survive a crash", async () => {
  const verdict = await verdictOn(() => {
    const done = new Set();
    return {
      async reconcile({ metadata }, { cluster }) {
        if (done.has(metadata.uid)) return;
        done.add(metadata.uid);
        await cluster.create(ConfigMap, { metadata: { generateName: "invoice-" } });
      },
    };
  });
  expect(verdict).toContain("ConfigMap operator-system/invoice-* exists 2 times, and not 1");
});

test("a failure that is taken to mean that nothing was written is caught", async () => {
  const verdict = await verdictOn(() => ({
    async reconcile(_, { cluster }) {
      const write = (name) => cluster.apply(ConfigMap, named(name));
      await write("primary").catch(() => write("fallback"));
    },
  }));
  expect(verdict).toMatch(
    /a lost reply to write 1 of 2, patch configmaps operator-system\/primary/,
  );
  expect(verdict).toContain("ConfigMap operator-system/fallback is extra");
});

test("a lasting decision made from a stale cache is caught", async () => {
  const verdict = await verdictOn(() => ({
    reads: [ConfigMap],
    async reconcile(_, { cluster, get }) {
      if (await cluster.get(ConfigMap, "volume")) return;
      const size = (await get(ConfigMap, "settings"))?.data.size ?? "small";
      await cluster.create(ConfigMap, named("volume", { data: { size } }));
    },
  }));
  expect(verdict).toContain("stale caches across write 1");
  expect(verdict).toContain(
    'ConfigMap operator-system/volume .data.size is "small", and not "large"',
  );
});

test("a password that is made anew while its copy stays is caught, and never shown", async () => {
  const verdict = await verdictOn(() => ({
    async reconcile(_, { cluster }) {
      if (await cluster.get(Secret, "client")) return;
      const stringData = { password: `hush${Math.random()}` };
      if (!(await cluster.get(Secret, "server")))
        await cluster.create(Secret, named("server", { stringData }));
      await cluster.create(Secret, named("client", { stringData }));
    },
  }));
  expect(verdict).toContain(
    "operator-system/server .data.password no longer equals Secret operator-system/client",
  );
  expect(verdict).not.toMatch(/hush|aHVzaD/);
});

test.for(["id", "generation"])("a UUID that is made anew is caught, as %s too", async (key) => {
  const verdict = await verdictOn(() => ({
    async reconcile(_, { cluster }) {
      const data = { [key]: randomUUID() };
      for (const name of ["server", "client"]) {
        if (await cluster.get(ConfigMap, name)) continue;
        await cluster.create(ConfigMap, named(name, { data }));
      }
    },
  }));
  expect(verdict).toContain(
    `server .data.${key} no longer equals ConfigMap operator-system/client`,
  );
});

test("an assertion of the scenario that fails only when disturbed is a failure to recover", async () => {
  const givingUp = painter({
    async reconcile(_, { apply }) {
      await apply(ConfigMap, named("w")).catch(() => Promise.reject(new FinalError("gave up")));
    },
  });
  const checking = checkRecovery({
    controllers: () => [givingUp],
    async scenario(plane) {
      await scenario(plane);
      if (plane.requests.some(({ resource }) => resource === "events"))
        throw new Error("a warning");
    },
  });
  await expect(checking).rejects.toThrow(/lost reply.*\n {2}a warning\n.*last error: gave up/);
});

test.for([
  [{ controllers: [painter()] }, "needs two functions"],
  [{ scenario: () => {} }, "wrote nothing"],
  [{ scenario: () => Promise.reject(new Error("its own failure")) }, /^its own failure$/],
  [{ node: 1 }, "checkRecovery().node is unknown"],
])("a check that would check nothing says so (%#)", async ([options, message]) => {
  const checking = checkRecovery({ controllers: () => [painter()], scenario, ...options });
  await expect(checking).rejects.toThrow(message);
});
