import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["{packages,apps}/**/*.test.ts", "tools/test/*.test.ts"],
    exclude: ["**/node_modules/**", "**/dist/**"],
    // Built code is loaded by Node itself, as it is for users.
    server: { deps: { external: [/\/dist\//] } },
    // Many tests wait for other processes, so even two cores can keep three files going.
    maxWorkers: Math.max(3, availableParallelism() - 1),
    // Only a guard against hangs: many tests start processes, and none asserts a speed.
    testTimeout: 120_000,
    hookTimeout: 120_000,
  },
});
