// Packs each published package into `tarballs/`.
import { readdirSync, rmSync } from "node:fs";
import { repositoryPath } from "../paths.js";
import { buildAfresh, publishedPackages, run } from "../workspace.js";

const destination = repositoryPath("tarballs");
rmSync(destination, { recursive: true, force: true });
buildAfresh();
for (const { folder } of publishedPackages()) {
  run("pnpm", ["pack", "--pack-destination", destination], folder);
}
for (const name of readdirSync(destination)) console.log(`tarballs/${name}`);
