import { test } from "node:test";
import { FAKE_DATE, scenario } from "./scenario.js";

test("with fake timers", async ({ mock }) => {
  mock.timers.enable({ now: FAKE_DATE });
  await scenario();
});

test("with real timers afterwards", () => scenario());
