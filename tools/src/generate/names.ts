/** What follows the last dot: `PodSpec`, of a Go type or of an OpenAPI schema. */
export const shortName = (name: string): string => name.slice(name.lastIndexOf(".") + 1);

export const capitalise = (word: string): string => word.charAt(0).toUpperCase() + word.slice(1);
