import { jest, test } from "@jest/globals";
import { FAKE_DATE, scenario } from "./scenario.js";

test("with fake timers", async () => {
  jest.useFakeTimers({ now: FAKE_DATE });
  await scenario().finally(() => jest.useRealTimers());
});

test("with real timers afterwards", () => scenario());
