import { startEtcd } from "./etcd.js";
import { runProgram } from "./program.js";

await runProgram("etcd", startEtcd);
