packages:
  - packages/*
  - apps/*
  - tools

# Both ship their binaries inside the package, so their install scripts have nothing to do.
ignoredBuiltDependencies:
  - "@photostructure/sqlite"
  - esbuild
