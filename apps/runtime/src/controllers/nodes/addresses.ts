/** Hosts run from .1 to .254, so that no address looks like a network's or a broadcast. */
const HOSTS_PER_SUBNET = 254;

type AddressRange = Readonly<{ first: number; second: number; blocks: number }>;

/** 10.244.0.1 to 10.255.255.254. */
export const POD_RANGE: AddressRange = { first: 10, second: 244, blocks: 12 };
/** 198.19.0.0/16, which is set aside for tests and routed nowhere. */
export const NODE_RANGE: AddressRange = { first: 198, second: 19, blocks: 1 };

/**
 * Gives out the addresses of a range in turn, but for those that stored objects have. One comes
 * round again only after all the others, which is long after the write that was to store it.
 */
export function addressSource(
  { first, second, blocks }: AddressRange,
  isTaken: (address: string) => boolean,
): () => string {
  const size = blocks * 256 * HOSTS_PER_SUBNET;
  let serial = 0;
  return () => {
    for (let tried = 0; tried < size; tried++) {
      const subnet = Math.floor(serial / HOSTS_PER_SUBNET);
      const host = (serial % HOSTS_PER_SUBNET) + 1;
      const address = [first, second + Math.floor(subnet / 256), subnet % 256, host].join(".");
      serial = (serial + 1) % size;
      if (!isTaken(address)) return address;
    }
    throw new Error(`All ${size} addresses from ${first}.${second}.0.1 are in use.`);
  };
}
