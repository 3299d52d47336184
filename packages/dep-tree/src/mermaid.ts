import type { Structure } from "./structure.js";

/** Groups are boxes joined by one thick arrow each. A preferred edge is dotted. */
export function drawMermaid<Key>({ groups, links, describe }: Structure<Key>): string {
  const lines = ["flowchart TD"];
  for (const { number, members, rank, previous } of groups) {
    lines.push(`  subgraph g${rank} ["group ${number}"]`);
    for (const { index, key } of members)
      lines.push(`    n${index}["${escapeText(describe(key))}"]`);
    lines.push("  end");
    if (previous) lines.push(`  g${previous.rank} ==> g${rank}`);
  }
  for (const { prerequisite, dependent, until, preferred } of links) {
    const arrow = preferred ? "-.->" : "-->";
    lines.push(`  n${prerequisite.index} ${arrow}|${until}| n${dependent.index}`);
  }
  return `${lines.join("\n")}\n`;
}

/** Mermaid reads HTML, Markdown and directives even inside quotes, so only plain text may pass. */
function escapeText(text: string): string {
  return text.replace(/[^\p{L}\p{N} ./()-]/gu, (character) => `#${character.codePointAt(0)};`);
}
