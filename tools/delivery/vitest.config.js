import { defineConfig } from "vitest/config";

// These need a package registry, Chromium and a second Node, so `.ci/run` runs them, not `npm test`.
export default defineConfig({
  test: {
    root: import.meta.dirname,
    testTimeout: 600_000,
    hookTimeout: 600_000,
  },
});
