// As for a project that has installed the packages, Node loads them and Vitest does not.
export default {
  test: {
    include: ["vitest.case.js"],
    testTimeout: 60_000,
    server: { deps: { external: [/\/dist\//] } },
  },
};
