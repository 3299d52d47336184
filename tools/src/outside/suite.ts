/** `failure` says why, and is absent if the spec passed. */
export type Result = Readonly<{ name: string; failure?: string | undefined }>;

export type SuiteOptions = Readonly<{ real: boolean; only: RegExp }>;

export type Suite = Readonly<{
  /** Has the network, for Go's modules. */
  build(): void;
  /** Has only loopback. */
  run(options: SuiteOptions, report: (result: Result) => void): Promise<void>;
}>;
