import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { expect, test } from "vitest";

const PROGRAM = `
  import { Secret } from "@slipway/client/kinds";
  import { controller } from "@slipway/controller";
  import { sleep } from "@slipway/core";
  import { startControlPlane } from "../../dist/index.js";

  const sleeper = controller(Secret, { reconcile: (_, { clock }) => sleep(3_600_000, { clock }) });
  const plane = await startControlPlane({ controllers: [sleeper] });
  await plane.cluster.create(Secret, { metadata: { name: "a" } });
  await plane.settled();
  await plane.stop();
  console.log("stopped");
`;

test("the process ends after stop(), though a reconcile sleeps", { timeout: 60_000 }, async () => {
  const options = { cwd: new URL(".", import.meta.url), timeout: 50_000 };
  const flags = ["--input-type=module", "--eval", PROGRAM];
  const { stdout } = await promisify(execFile)(process.execPath, flags, options);
  expect(stdout).toBe("stopped\n");
});
