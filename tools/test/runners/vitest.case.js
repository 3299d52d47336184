import { test, vi } from "vitest";
import { FAKE_DATE, scenario } from "./scenario.js";

test("with fake timers", async () => {
  vi.useFakeTimers({ now: FAKE_DATE });
  await scenario().finally(() => vi.useRealTimers());
});

test("with real timers afterwards", scenario);
