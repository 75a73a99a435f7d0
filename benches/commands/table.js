// Prints the results as Markdown.

/** @param {string[]} head @param {string[][]} rows */
export function printTable(head, rows) {
  const lines = [head, head.map(() => "---"), ...rows].map((cells) => `| ${cells.join(" | ")} |`);
  console.log(`${lines.join("\n")}\n`);
}

/** Three significant digits. @param {number} value @param {string} unit */
export function figure(value, unit) {
  return `${value.toLocaleString("en", { maximumSignificantDigits: 3 })} ${unit}`;
}

/** @param {number} seconds */
export function duration(seconds) {
  return seconds < 1 ? figure(seconds * 1000, "ms") : figure(seconds, "s");
}

/** @param {number} value */
export function whole(value) {
  return Math.round(value).toLocaleString("en");
}

/**
 * A target that is missed also fails the benchmark.
 * @param {string} text
 * @param {boolean} isMet
 */
export function target(text, isMet) {
  if (!isMet) process.exitCode = 1;
  return `${text}: ${isMet ? "met" : "**missed**"}`;
}

/**
 * The cells for our share of a peer's cost, and for its target of one part in `parts`.
 * @param {number} ours @param {number} theirs @param {number} parts
 */
export function shareOf(ours, theirs, parts) {
  const ratio = (theirs / ours).toLocaleString("en", { maximumSignificantDigits: 3 });
  return [ours > 0 ? `1/${ratio}` : "too small to measure", target(`1/${parts}`, ours * parts <= theirs)];
}
