import { cpSync } from "node:fs";
import { join } from "node:path";
import { Node, Pod, Secret } from "@slipway/client/kinds";
import { expect, test } from "vitest";
import { startControlPlane } from "../../dist/index.js";
import { controllers } from "../fixtures/ledger-format-2.ts";
import { tempFolder } from "../support/cli.ts";
import { between, handsOn, hour } from "./support.ts";

test("a stored cluster opens whole: Nodes, Pods, a ledger of format 2 and webhook certificates", async () => {
  const state = join(tempFolder(), "state");
  cpSync(join(import.meta.dirname, "../fixtures/ledger-format-2"), state, { recursive: true });
  await using plane = await startControlPlane({
    state,
    virtualTime: new Date(hour(5)),
    controllers,
  });
  await plane.settled();
  const all = async (kind) => (await plane.cluster.list(kind, { namespace: "" })).items;
  const madeAt = (objects) => objects.map(({ metadata }) => metadata.creationTimestamp);
  expect(madeAt([...(await all(Node)), ...(await all(Pod))])).toEqual(Array(4).fill(hour(0)));
  const [{ metadata }] = await all(Secret);
  expect(metadata.annotations).toMatchObject({ "slipway.dev/certificates-format": "1" });
  expect(metadata.managedFields.map(({ time }) => time)).toEqual([hour(0)]);

  // Of 48 GPU hours a day, 32 went before the edit, and 8 go after it.
  const { book, statusOf } = handsOn(plane.cluster);
  expect((await statusOf("shrunk")).windows).toEqual([between(0, 6)]);
  expect((await book("rest", { duration: "1h" })).windows).toEqual([between(6, 7)]);
  expect((await book("more", { duration: "1h" })).windows).toEqual([between(24, 25)]);
});
