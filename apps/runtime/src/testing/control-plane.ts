// What a test holds. Users compile this without Node's types, so it names nothing of the rig.
/// <reference lib="esnext.disposable" preserve="true" />
import type { Cluster } from "@slipway/client";
import type { Clock } from "@slipway/core";
import type { Identity } from "../server/kubeconfig.js";
import type { Duration } from "./checks.js";
import type { Fault, InjectedFault, RequestMatch } from "./requests/faults.js";
import type { LoggedRequest } from "./requests/traffic.js";

export interface ControlPlane extends AsyncDisposable {
  /** On loopback, over TLS. */
  readonly url: string;
  /** The text of a kubeconfig, with this control plane's certificate and token. */
  readonly kubeconfig: string;
  /** A client in this process, as the admin. It tries each call once. */
  readonly cluster: Cluster;
  /** What the API and the controllers take the time from. */
  readonly clock: Clock;
  /** The requests about objects so far, in the order of their answers, without those of Slipway's own controllers. */
  readonly requests: readonly LoggedRequest[];
  clearRequests(): void;
  /** The text of a kubeconfig for another user, whom RBAC then judges. */
  kubeconfigFor(identity: Identity): string;
  /** Resolves once nothing is queued, in flight or undelivered. Work that waits for the clock is idle. */
  settled(options?: SettleOptions): Promise<void>;
  /** Moves virtual time. Each timer fires in order, and all settles before the next. */
  advance(duration: Duration, options?: SettleOptions): Promise<void>;
  /** Has matching requests go wrong. If none ever does, `stop` rejects. */
  inject(match: RequestMatch, fault: Fault): InjectedFault;
  /** Breaks every connection and forgets the watches' history. The address, credentials and objects stay. */
  restart(whileDown?: () => unknown): Promise<void>;
  /** Ends the watches and frees the port and the state folder. Calling it again is harmless. */
  stop(): Promise<void>;
}

export interface SettleOptions {
  /** How long in real time nothing may be written, for clients over HTTP. Default: 250 ms while one has a watch open. */
  readonly quietFor?: Duration;
  /** How long in real time one reconcile or request may take, or writes may go on. Default: 30 s. */
  readonly timeout?: Duration;
  /** How often clients may change one object before that counts as a loop. Default: 100. */
  readonly maxWrites?: number;
  readonly signal?: AbortSignal;
}
