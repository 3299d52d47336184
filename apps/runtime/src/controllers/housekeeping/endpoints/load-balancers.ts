// Stands in for a cloud, since `helm install --wait` and others wait for a load balancer's address.
import { Service } from "@slipway/client/kinds";
import type { Controller } from "@slipway/controller";
import { type Decision, NOTHING_TO_DO, setStatus } from "../../shared/actions.js";
import { decidingController } from "../../shared/deciding.js";
import type { LiveService } from "./backends.js";

/** One that names a class is left to that class's controller. */
function decideLoadBalancer(service: LiveService): Decision {
  const { spec, status } = service;
  const isOurs = spec.type === "LoadBalancer" && !spec.loadBalancerClass;
  if (!isOurs || status.loadBalancer?.ingress || !spec.clusterIP) return NOTHING_TO_DO;
  // 198.18.0.0/16 is reserved for tests. The rest of the cluster IP makes the address unique.
  const ip = ["198.18", ...spec.clusterIP.split(".").slice(2)].join(".");
  return {
    actions: setStatus(Service, service, { ...status, loadBalancer: { ingress: [{ ip }] } }),
  };
}

export function loadBalancerController(): Controller {
  return decidingController(Service, {
    name: "service-controller",
    fieldManager: "cloud-controller-manager",
    decider: () => decideLoadBalancer,
  });
}
