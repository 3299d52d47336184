/** Levels of maps and lists in one object. The deepest public CRDs have about 40. */
export const MAX_DEPTH = 200;

/** Managed fields repeat an object's shape four levels down, with a map for each leaf. */
export const MAX_MANAGED_DEPTH = MAX_DEPTH + 5;

/** The same as kube-apiserver's limit on a request. It bounds a stored object too. */
export const MAX_BODY_BYTES = 3 * 1024 * 1024;
