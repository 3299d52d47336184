import { batchRunner } from "./pool/protocol.js";

export default batchRunner({
  admission: () => import("./admission/tasks.js"),
  capacity: () => import("./capacity/tasks.js"),
  engine: () => import("./engine/worker/tasks.js"),
  rollout: () => import("./rollout/tasks.js"),
});
