import {
  cpSync,
  existsSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "@photostructure/sqlite";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { openSnapshot, openStore } from "../../dist/store/state-folder.js";
import { eventually, slipway, startServe, tempFolder } from "../support/cli.ts";
import { configMap, httpClient } from "../support/plane.ts";

const PATH = "/api/v1/namespaces/default/configmaps";
const APPLY = { type: "application/apply-patch+yaml" };

async function serve(state, options) {
  const running = await startServe(state, ["--no-simulate"], options);
  const http = httpClient(running.kubeconfig);
  const apply = (object) =>
    http.send("PATCH", `${PATH}/${object.metadata.name}?fieldManager=t`, object, APPLY);
  const stop = (signal = "SIGTERM") => running.child.kill(signal) && running.exited;
  return { ...running, http, apply, stop };
}

function copyOfFixture(name = "state-format-1") {
  const state = join(tempFolder(), "state");
  cpSync(join(import.meta.dirname, "../fixtures", name), state, { recursive: true });
  return { state, file: join(state, "state.db") };
}

const editBytes = (edit) => (file) => writeFileSync(file, edit(readFileSync(file)));

/** Flips one bit of the byte that `find` chooses. */
const flipBit = (find) =>
  editBytes((bytes) => {
    bytes[find(bytes)] ^= 1;
    return bytes;
  });

const contentsOf = (folder) =>
  readdirSync(folder).map((name) => [name, readFileSync(join(folder, name), "base64")]);

/** The folder of a server that was killed once it had answered three writes. */
async function killedFolder() {
  const state = tempFolder();
  const { apply, stop } = await serve(state);
  for (const name of ["first", "second", "third"]) await apply(configMap(name));
  await stop("SIGKILL");
  return state;
}

test("kill -9 under load loses no acknowledged write, and versions never go back", async () => {
  const state = tempFolder();
  const acknowledged = new Map();
  let highest = 0;
  let serial = 0;
  for (const writesBeforeKill of [
    ...fc.sample(fc.integer({ min: 5, max: 150 }), { seed: 8, numRuns: 4 }),
    0,
  ]) {
    const { http, apply, stop } = await serve(state);
    const { items, metadata } = (await http.send("GET", PATH)).body;
    const stored = new Map(items.map((it) => [it.metadata.name, Number(it.data.n)]));
    for (const [name, n] of acknowledged) expect(stored.get(name)).toBeGreaterThanOrEqual(n);
    expect(Number(metadata.resourceVersion)).toBeGreaterThanOrEqual(highest);

    const floor = highest;
    let remaining = writesBeforeKill;
    async function writeUntilKilled(_, writer) {
      while (remaining > 0) {
        const n = ++serial;
        const name = `w${writer}-${n % 5}`;
        const reply = await apply(configMap(name, { n: `${n}` })).catch(() => undefined);
        if (!reply) return;
        expect(Number(reply.body.metadata.resourceVersion)).toBeGreaterThan(floor);
        highest = Math.max(highest, Number(reply.body.metadata.resourceVersion));
        acknowledged.set(name, n);
        if (--remaining === 0) await stop("SIGKILL");
      }
    }
    await Promise.all(Array.from({ length: 16 }, writeUntilKilled));
  }
  expect(acknowledged.size).toBeGreaterThan(16);
});

test("cascading deletes that kill -9 cut off finish after the next start", async () => {
  const state = tempFolder();
  const first = await serve(state);
  const { uid } = (await first.apply(configMap("owner"))).body.metadata;
  const ownerReferences = [{ apiVersion: "v1", kind: "ConfigMap", name: "owner", uid }];
  await first.http.send("POST", "/api/v1/namespaces", { metadata: { name: "team" } });
  for (let n = 0; n < 300; n += 20) {
    const names = Array.from({ length: 20 }, (_, offset) => `c${n + offset}`);
    await Promise.all(
      names.flatMap((name) => [
        first.apply(configMap(name, null, { ownerReferences })),
        first.http.send("POST", "/api/v1/namespaces/team/configmaps", { metadata: { name } }),
      ]),
    );
  }
  await Promise.all(
    [`${PATH}/owner`, "/api/v1/namespaces/team"].map((path) => first.http.send("DELETE", path)),
  );
  await first.stop("SIGKILL");

  const { http } = await serve(state);
  await eventually(async () => {
    expect((await http.send("GET", "/api/v1/configmaps")).body.items).toEqual([]);
    expect((await http.send("GET", "/api/v1/namespaces/team")).code).toBe(404);
  });
});

test("on a full disk writes are refused, reads go on, and nothing acknowledged is lost", async () => {
  const state = tempFolder();
  const wrapper = ["sh", "-c", 'trap "" XFSZ; ulimit -f 2048; exec "$@"', "sh"];
  const full = await serve(state, { wrapper });
  const stored = [];
  let reply;
  do {
    reply = await full.apply(configMap(`c${stored.length}`, { k: "x".repeat(100_000) }));
  } while (reply.code === 201 && stored.push(reply.body.metadata.name) < 100);
  expect(reply.body).toMatchObject({
    code: 500,
    message: expect.stringMatching(/Cannot write to .*free space/),
  });
  expect((await full.apply(configMap("small"))).code).toBe(500);
  expect((await full.http.send("GET", "/readyz")).code).toBe(500);

  const names = async ({ http }) =>
    (await http.send("GET", PATH)).body.items.map((it) => it.metadata.name);
  expect(await names(full)).toEqual(stored.sort());
  await full.stop();
  expect(await names(await serve(state))).toEqual(stored);
});

test("a state of many pages and large rows loads whole", async () => {
  const state = tempFolder();
  const rows = Array.from({ length: 600 }, (_, n) => {
    return {
      collection: "c",
      key: `${n}`,
      header: "{}",
      json: `${n}é`.repeat(n % 50 === 0 ? 500_000 : 2000),
    };
  });
  const store = await openStore(state);
  await store.commit(rows, 600);
  await store.close();
  const loaded = [];
  const snapshot = await openSnapshot(state);
  expect(await snapshot.load(({ json }) => loaded.push(json))).toBe(600);
  expect(loaded).toEqual(rows.map(({ json }) => json));
});

test("the state does not grow under endless updates", async () => {
  const state = tempFolder();
  const { apply } = await serve(state);
  const size = () =>
    readdirSync(state).reduce((sum, name) => sum + statSync(join(state, name)).size, 0);
  async function rewrite() {
    for (let n = 0; n < 100; n++) await apply(configMap(`c${n % 4}`, { k: `${n}`.repeat(50_000) }));
    return size();
  }
  const settled = await rewrite();
  await rewrite();
  expect(await rewrite()).toBeLessThan(settled * 1.2);
});

test("serve owns its folder: a second is refused, other commands go through it, SIGTERM drains", async () => {
  const state = join(tempFolder(), "state");
  const { apply, http, stop } = await serve(state);
  await apply(configMap("a"));
  const modes = ["", ...readdirSync(state)].map((name) => statSync(join(state, name)).mode & 0o777);
  expect(modes).toEqual([0o700, 0o600, 0o600, 0o600, 0o600]);

  const second = await slipway(["serve", "--state", state]);
  expect(second).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("locked by another process"),
  });
  const get = await slipway(["get", "cm/a", "--state", state]);
  expect(get).toMatchObject({ code: 0, stderr: expect.stringContaining("slipway serve on") });
  const metrics = (await http.send("GET", "/metrics")).body;
  for (const name of [
    "request_seconds_count",
    "commit_seconds_count",
    "requests_in_flight",
    "watches",
    "controller_queue_depth",
    "objects",
    "revision",
    "memory_bytes",
    "pool_queue_depth",
    "pool_workers ",
    "pool_workers_busy",
  ]) {
    expect(metrics).toContain(`slipway_${name}`);
  }

  const watch = await http.watch(`${PATH}?watch=true&labelSelector=none`);
  const { code, stderr } = await stop();
  expect([code, await watch.next(), readdirSync(state)]).toEqual([0, undefined, ["state.db"]]);
  expect(
    stderr
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line).level),
  ).toEqual(["info", "info"]);
});

test("reading creates no folder and changes no file", async () => {
  const absent = join(tempFolder(), "absent");
  expect((await slipway(["get", "namespaces", "--state", absent])).stdout).toContain("kube-system");
  expect(existsSync(absent)).toBe(false);

  const { state, file } = copyOfFixture();
  const before = readFileSync(file);
  expect((await slipway(["blame", "deploy/web", "-n", "shop", "--state", state])).code).toBe(0);
  expect([readFileSync(file).equals(before), readdirSync(state)]).toEqual([true, ["state.db"]]);
});

// Both hold the same manifests. Version 0.1.0 wrote the second, and an earlier commit the first.
test.each(["state-format-1", "first-release"])(
  "the state folder %s opens whole: objects, ownership, addresses, record and ledger",
  async (name) => {
    const { state } = copyOfFixture(name);
    const manifests = join(import.meta.dirname, "../fixtures/state-format-1.yaml");
    async function json(...args) {
      const { stdout, stderr, code } = await slipway([...args, "--state", state, "-o", "json"]);
      expect(code, stderr).toBe(0);
      return JSON.parse(stdout);
    }
    const outcomes = async (...args) => (await json(...args)).objects.map(({ outcome }) => outcome);

    const { status } = await json("get", "reservation/training", "-n", "shop");
    expect(status.windows).toEqual([
      { start: "2036-01-04T22:00:00Z", end: "2036-01-05T00:30:00Z" },
    ]);
    expect(JSON.stringify(await json("capacity"))).toContain("training");
    expect((await json("get", "deployments", "-A", "-l", "tier=web")).items).toHaveLength(1);
    expect(await outcomes("apply", "-f", manifests, "--name", "shop")).toEqual(
      Array(8).fill("unchanged"),
    );

    const { http, stop } = await serve(state);
    const twin = {
      metadata: { name: "twin" },
      spec: { clusterIP: "10.96.0.80", ports: [{ port: 80 }] },
    };
    expect((await http.send("POST", "/api/v1/namespaces/shop/services", twin)).code).toBe(422);
    await stop();
    expect(await outcomes("delete", "--name", "shop", "--delete-data")).toEqual(
      Array(8).fill("deleted"),
    );
  },
);

describe("a state file that cannot be used is refused, and left as it was", () => {
  const runSql = (statement) => (file) => {
    const path = `${file}.edit`;
    cpSync(file, path);
    const database = new DatabaseSync(path);
    database.exec(statement);
    database.close();
    cpSync(path, file);
  };
  test.each([
    ["newer", runSql("PRAGMA user_version = 2"), /has format 2.*Upgrade Slipway/],
    ["another program's", runSql("PRAGMA application_id = 1"), /not a Slipway state file/],
    ["overwritten", editBytes((bytes) => bytes.fill("junk")), /is damaged/],
    ["emptied", editBytes(() => ""), /is damaged \(it is empty\)/],
    ["of one byte", editBytes(() => "S"), /is damaged/],
    ["with a damaged key", flipBit((bytes) => bytes.indexOf("shop/web")), /is damaged/],
    ["cut short", editBytes((bytes) => bytes.subarray(0, bytes.length / 2)), /is damaged/],
    [
      "edited inside a row",
      runSql("UPDATE objects SET json = replace(json, 'web', 'wex')"),
      /wrong checksum/,
    ],
  ])("%s", async (_, damage, message) => {
    const { state, file } = copyOfFixture();
    damage(file);
    const before = readFileSync(file);
    for (const command of [["serve"], ["get", "namespaces"]]) {
      const { code, stderr } = await slipway([...command, "--state", state]);
      expect({ code, stderr }).toEqual({ code: 1, stderr: expect.stringMatching(message) });
    }
    expect(readFileSync(file).equals(before)).toBe(true);
  });
});

test("after kill -9, damage that would lose an answered write is refused and left as it is", async () => {
  const killed = await killedFolder();
  const damages = [
    ["state.db-wal", flipBit(() => 17)],
    ["state.db-wal", flipBit(() => 100)],
    ["state.db-wal", flipBit((bytes) => bytes.indexOf("second"))],
    ["state.db-wal", flipBit((bytes) => bytes.length - 1)],
    ["state.db-wal", editBytes((bytes) => bytes.subarray(0, -1))],
    ["state.db-wal", rmSync],
    ["state.db", editBytes(() => "")],
    ["state.db", rmSync],
  ];
  for (const [name, damage] of damages) {
    const state = tempFolder();
    cpSync(killed, state, { recursive: true });
    damage(join(state, name));
    const before = contentsOf(state);
    for (const open of [openSnapshot, openStore]) {
      await expect(open(state)).rejects.toMatchObject({
        code: "STATE_CORRUPT",
        message: expect.stringContaining(`${name} is damaged`),
      });
    }
    expect(contentsOf(state)).toEqual(before);
  }
});

test("the refusal of a damaged log says how to go on with the writes before the damage", async () => {
  const state = await killedFolder();
  flipBit((bytes) => bytes.indexOf("third"))(join(state, "state.db-wal"));
  const refused = await slipway(["get", "cm", "--state", state]);
  expect(refused.code).toBe(1);
  rmSync(/delete (.*)\.$/m.exec(refused.stderr)[1]);
  const { stdout } = await slipway(["get", "cm", "--state", state]);
  expect(stdout.match(/^[a-z]+/gm)).toEqual(["first", "second"]);
});

test("readers share a folder, leave a killed server's log alone, and never dial its port", async () => {
  const state = await killedFolder();
  const before = contentsOf(state);
  const held = await openSnapshot(state);
  const gets = await Promise.all([1, 2, 3].map(() => slipway(["get", "cm", "--state", state])));
  await held.load(() => {});
  for (const get of gets) {
    expect(get).toMatchObject({ code: 0, stdout: expect.stringContaining("third") });
  }
  expect(contentsOf(state)).toEqual(before);

  const owner = await openStore(state);
  const lockedOut = await slipway(["get", "cm", "--state", state]);
  await owner.close();
  expect(lockedOut).toMatchObject({ code: 1, stderr: expect.stringContaining("is locked") });
});

test("a writer waits for a reader, and of writers that start together one gets the folder", async () => {
  const { state } = copyOfFixture();
  const reader = await openSnapshot(state);
  const opening = openStore(state);
  expect((await slipway(["get", "namespaces", "--state", state])).code).toBe(0);
  await reader.load(() => {});
  await (await opening).close();

  const fresh = tempFolder();
  const attempts = await Promise.allSettled([1, 2, 3].map(() => openStore(fresh)));
  await Promise.all(attempts.map(({ value }) => value?.close()));
  const codes = attempts.map(({ reason }) => reason?.code ?? "owner").sort();
  expect(codes).toEqual(["STATE_LOCKED", "STATE_LOCKED", "owner"]);
  expect(readdirSync(fresh)).toEqual(["state.db"]);
});

test.each(["file:x", "file:x?mode=memory#", ":memory:"])(
  "--state %s is a folder",
  async (state) => {
    const cwd = tempFolder({ "a.json": JSON.stringify(configMap("kept")) });
    expect((await slipway(["apply", "-f", "a.json", "--state", state], { cwd })).code).toBe(0);
    expect((await slipway(["get", "cm", "--state", state], { cwd })).stdout).toContain("kept");
    expect(readdirSync(join(cwd, state))).toEqual(["state.db"]);
  },
);
