import { batchRunner } from "./pool/protocol.js";

export default batchRunner({
  admission: () => import("./admission/tasks.js"),
  capacity: () => import("./capacity/tasks.js"),
  engine: () => import("./engine/tasks.js"),
  rollout: () => import("./rollout/tasks.js"),
});
