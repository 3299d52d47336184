import type { Span } from "./api-settings.js";

export function addressToNumber(address: string): number {
  return address.split(".").reduce((sum, part) => sum * 256 + Number(part), 0);
}

export function numberToAddress(value: number): string {
  return [24, 16, 8, 0].map((shift) => (value >>> shift) & 255).join(".");
}

/** The addresses of a CIDR as numbers, without those of the network and of its broadcast. */
export function hostsOf(cidr: string): Span {
  const [address = "", prefixLength] = cidr.split("/");
  const size = 2 ** (32 - Number(prefixLength));
  const network = Math.floor(addressToNumber(address) / size) * size;
  return { first: network + 1, last: network + size - 2 };
}
