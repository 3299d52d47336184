import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { commitAll, newClone, newProject, run } from "./support.ts";

/** The last line of versions that runs on Node 20. */
const VERDACCIO = "verdaccio@6.1.6";

/** A registry on loopback that takes anything and passes nothing on. */
async function startRegistry() {
  const folder = newProject();
  await run(folder, "npm", ["install", "--prefer-offline", VERDACCIO]);
  const probe = createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const address = `127.0.0.1:${probe.address().port}`;
  await once(probe.close(), "close");

  const packages = { "**": { access: "$all", publish: "$all" } };
  const config = {
    storage: "storage",
    listen: address,
    uplinks: {},
    packages,
    web: { enable: false },
  };
  writeFileSync(join(folder, "config.yaml"), JSON.stringify(config));
  const args = [join(folder, "node_modules/.bin/verdaccio"), "--config", "config.yaml"];
  const registry = spawn(process.execPath, args, { cwd: folder, stdio: "ignore" });
  onTestFinished(() => void registry.kill());
  await vi.waitFor(() => fetch(`http://${address}/-/ping`), { timeout: 60_000, interval: 100 });

  const npmrc = join(folder, "npmrc");
  const url = `http://${address}/`;
  writeFileSync(
    npmrc,
    `registry=${url}\n@slipway:registry=${url}\n//${address}/:_authToken=test\n`,
  );
  const published = () => {
    const files = readdirSync(join(folder, "storage"), { recursive: true });
    return files.flatMap((file) => /([^/]+)\.tgz$/.exec(file)?.[1] ?? []).sort();
  };
  return { env: { npm_config_userconfig: npmrc, npm_config_registry: url }, published };
}

test("a release publishes the changed package, and only the dependents that need it", async () => {
  const [clone, registry] = await Promise.all([newClone(), startRegistry()]);
  await run(clone, "npm", ["run", "build"]);

  /** The names of the packages that one release publishes. */
  async function release(changeset) {
    if (changeset) {
      writeFileSync(join(clone, ".changeset/test.md"), `---\n${changeset}\n---\n\nA change.\n`);
      await commitAll(clone);
    }
    const before = changeset ? registry.published() : [];
    await run(clone, "npm", ["run", "release"], registry.env);
    const added = registry.published().filter((name) => !before.includes(name));
    return added.map((name) => name.replace(/-[\d.]+$/, ""));
  }

  expect(await release()).toHaveLength(9);
  expect(await release('"@slipway/fifo": patch')).toEqual(["fifo"]);
  expect(await release('"@slipway/fifo": major')).toEqual(["controller", "fifo", "runtime"]);
  expect(await run(clone, "git", ["status", "--porcelain"])).toBe("");
  expect(await run(clone, "git", ["tag", "--points-at", "HEAD"])).toMatch(/fifo@.*runtime@/s);

  rmSync(join(clone, "NOTICE"));
  await expect(release()).rejects.toThrow("uncommitted changes");
});
