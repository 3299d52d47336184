import { once } from "node:events";
import type { Server } from "node:http";
import type { AddressInfo } from "node:net";
import { messageOf, SlipwayError } from "@slipway/core";

const LOOPBACK = "127.0.0.1";

/** In a Pod, probes and calls come from outside. Undefined is every interface. */
export function usualHost(): string | undefined {
  return process.env.KUBERNETES_SERVICE_HOST ? undefined : LOOPBACK;
}

/** Gives the port. `option` is where the user can choose another. */
export async function listen(
  server: Server,
  port: number,
  host: string | undefined,
  option: string,
) {
  try {
    await once(server.listen(port, host), "listening");
  } catch (cause) {
    const message = `Cannot listen on port ${port}: ${messageOf(cause)}. Choose another with "${option}".`;
    throw new SlipwayError("CANNOT_LISTEN", message, { cause });
  }
  return (server.address() as AddressInfo).port;
}
