// The report's data, and the few helpers that build the page from it. Text only ever becomes text nodes.

/**
 * @typedef {"first" | "repaired" | "final"} View
 * @typedef {{id: string, position: number, family: string | null, split: string, input: string,
 *   key: string | null, why: string | null, fields: number}} Case
 * @typedef {{outcome: string, stage: string | null, counts: string[], faulty_fields: number[] | null,
 *   errors: string[], tone: string, words: string}} Result
 * @typedef {[path: string, kind: string, expected: string | null, actual: string | null]} Difference
 * @typedef {{text: string, thinking?: string, problems?: string[], differences?: Difference[]}} Reply
 * @typedef {[reply: number, repaired: number, millis: number | null]} Attempt
 * @typedef {[item: number, candidate: number, mode: string, cold: boolean, repeat: number, raw: number,
 *   attempts: Attempt[]]} StoredRequest
 * @typedef {{id: string, label: string, members: [candidates: string[], mode: string, cases: string[]][]}} Flips
 * @typedef {{view: View, metrics: [name: string, label: string][], candidates: string[],
 *   unconstrained: string[], fields: string[], field_sets: number[][], cases: Case[], results: Result[], replies: Reply[],
 *   requests: StoredRequest[], flips: Flips[]}} Data
 * @typedef {Record<View, Result> & {item: Case, candidate: string, mode: string, cold: boolean, repeat: number,
 *   attempts: Attempt[]}} Asked
 */

/** @type {Data} */
const data = JSON.parse(byId("data").textContent);

/** @type {Asked[]} */
const requests = data.requests.map(([item, candidate, mode, cold, repeat, raw, attempts]) => ({
  item: data.cases[item],
  candidate: data.candidates[candidate],
  mode,
  cold,
  repeat,
  attempts,
  first: data.results[raw],
  repaired: data.results[attempts[0][1]],
  final: data.results[attempts[attempts.length - 1][1]],
}));

/** @param {string} id */
function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} className
 * @param {(Node | string | false | null | undefined)[]} children
 */
function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  for (const child of children) if (child) made.append(child);
  return made;
}

/** @param {number} number @param {string} noun */
function count(number, noun) {
  return `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
}

/** @param {number} millis */
function duration(millis) {
  return millis < 1000 ? `${millis} ms` : `${(millis / 1000).toFixed(millis < 10_000 ? 2 : 1)} s`;
}

/** Spells out what could reorder or hide a name. Longer texts arrive that way. @param {string} name */
function visible(name) {
  const steering = /[\p{Cc}\u2028-\u202e\u2066-\u2069]/gu;
  return name.replace(steering, (character) => `\\u{${character.charCodeAt(0).toString(16)}}`);
}

/** @param {Asked} request @param {View} view */
function passes(request, view) {
  return request[view].counts.includes(request.item.key === null ? "rules" : "semantic");
}
