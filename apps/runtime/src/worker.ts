import { batchRunner } from "./pool/protocol.js";

export default batchRunner({
  engine: () => import("./engine/tasks.js"),
});
