// `main.ts manifests IMAGE | kubectl apply -f -` installs the operator, and `main.ts` runs it.
import { connect } from "@slipway/client";
import { manifestsFor, run } from "@slipway/controller";
import { type Dns, webApps } from "./operator.ts";

/** A real operator would call its DNS provider here. */
const dns: Dns = {
  set: async (host, target) => console.log(`${host} CNAME ${target}`),
  delete: async (host) => console.log(`${host} deleted`),
};

const controllers = [webApps(dns)];
const [command, image] = process.argv.slice(2);
if (command === "manifests") {
  const items = manifestsFor(controllers, {
    name: "webapps",
    namespace: "ops",
    image,
    replicas: 2,
  });
  console.log(JSON.stringify({ apiVersion: "v1", kind: "List", items }));
} else {
  await run(controllers, { cluster: await connect(), leaderElection: true });
}
