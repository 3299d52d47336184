// Turns the pending changesets into versions and a commit, then publishes and tags each version
// that the registry lacks. If publishing fails, running it again carries on from there.
import { execFileSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { repositoryPath } from "../paths.js";
import { buildAfresh, run } from "../workspace.js";

if (run("git", ["branch", "--show-current"]).trim() !== "main") {
  console.error("Releases are made from main. Switch to it, then release again.");
  process.exit(1);
}
if (run("git", ["status", "--porcelain"]) !== "") {
  console.error("There are uncommitted changes. Commit or stash them, then release again.");
  process.exit(1);
}

if (readdirSync(repositoryPath(".changeset")).some((name) => name.endsWith(".md"))) {
  run("changeset", ["version"]);
  run("git", ["add", "--all"]);
  run("git", ["commit", "--message", "Version packages"]);
}
buildAfresh();
// It keeps the terminal, since the registry may ask for a one-time password.
execFileSync("npx", ["--no", "changeset", "publish"], {
  cwd: repositoryPath("."),
  stdio: "inherit",
});
console.log("Now run: git push --follow-tags");
