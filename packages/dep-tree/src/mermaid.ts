import type { Structure } from "./structure.js";

/** Groups are boxes joined by one thick arrow each. A preferred edge is dotted. */
export function drawMermaid<Key>(structure: Structure<Key>): string {
  const { groups, table, describe } = structure;
  const lines = ["flowchart TD"];
  for (const { number, members, rank, previous } of groups) {
    lines.push(`  subgraph g${rank} ["group ${number}"]`);
    for (const vertex of members) {
      lines.push(`    n${vertex}["${escapeText(describe(structure.keyOf(vertex)))}"]`);
    }
    lines.push("  end");
    if (previous) lines.push(`  g${previous.rank} ==> g${rank}`);
  }
  for (const link of structure.linksInForce()) {
    const arrow = table.isPreferred(link) ? "-.->" : "-->";
    lines.push(
      `  n${table.prerequisite(link)} ${arrow}|${table.until(link)}| n${table.dependent(link)}`,
    );
  }
  return `${lines.join("\n")}\n`;
}

/** Mermaid reads HTML, Markdown and directives even inside quotes, so only plain text may pass. */
function escapeText(text: string): string {
  return text.replace(/[^\p{L}\p{N} ./()-]/gu, (character) => `#${character.codePointAt(0)};`);
}
