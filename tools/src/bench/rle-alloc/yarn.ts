import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { repositoryPath } from "../../paths.js";
import { type Peer, startPeer } from "../peer.js";

/** Has Maven fetch Hadoop, and returns a function that starts the driver on an input. */
export function prepareYarn(): (input: object) => Promise<Peer> {
  const classPathFile = repositoryPath("node_modules/.cache/peers/yarn.classpath");
  execFileSync(
    "mvn",
    ["-B", "-q", "dependency:build-classpath", `-Dmdep.outputFile=${classPathFile}`],
    {
      cwd: repositoryPath("tools/peers/yarn"),
      stdio: ["ignore", process.stderr, process.stderr],
    },
  );
  // The serial collector has the least overhead, and after a full compaction counts the heap exactly.
  const args = [
    "-XX:+UseSerialGC",
    "-XX:MarkSweepAlwaysCompactCount=1",
    "-Xms1g",
    "-cp",
    readFileSync(classPathFile, "utf8"),
  ];
  return (input) =>
    startPeer("java", [...args, repositoryPath("tools/peers/yarn/YarnPeer.java")], input);
}
