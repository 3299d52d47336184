/** The one name to which a field selector confines a list or a watch, as RBAC reads it. Else "". */
export function selectedName(fieldSelector: string | null | undefined): string {
  const term = /(?:^|(?<!\\),)metadata\.name==?([^,\\]+)(?:,|$)/;
  return term.exec(fieldSelector ?? "")?.[1] ?? "";
}
