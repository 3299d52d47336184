import { startApiServer } from "./api-server.js";
import { runProgram } from "./program.js";

await runProgram("kube-apiserver", startApiServer);
