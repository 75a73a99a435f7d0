
// The filters. The address's fragment is their only state, so every view has a link.

/**
 * @typedef {(request: Asked) => boolean} Test
 * @typedef {object} Filter
 * @property {string} name Its name in a link.
 * @property {string} label
 * @property {[value: string, label: string][]} [choices] Without them, it is set only by a link, and shown as a chip.
 * @property {string} [unset] What it shows when nothing is chosen, if not "All".
 * @property {(value: string, view: View) => Test} [test]
 */

/** @type {[View, string][]} */
const VIEWS = [["first", "First reply"], ["repaired", "After repair"], ["final", "After retries"]];
const STAGES = { reply: "No reply", syntax: "Syntax", schema: "Schema", rules: "Rules", semantic: "Meaning" };
/** The step of the funnel that comes before each. @type {Record<string, string | undefined>} */
const STEP_BEFORE = { schema: "syntax", semantic: "schema" };

/** @param {(string | null)[]} values @returns {[string, string][]} */
function distinct(values) {
  return [...new Set(values)].filter((value) => value !== null).map((value) => [value, visible(value)]);
}

/** @type {Filter[]} */
const FILTERS = [
  {
    name: "candidate",
    label: "Candidate",
    choices: distinct(data.candidates),
    test: (value) => (request) => request.candidate === value,
  },
  {
    name: "mode",
    label: "Mode",
    choices: distinct(requests.map((request) => request.mode).sort().reverse()),
    test: (value) => (request) => request.mode === value,
  },
  {
    name: "family",
    label: "Family",
    choices: distinct(data.cases.map((item) => item.family).sort()),
    test: (value) => (request) => request.item.family === value,
  },
  {
    name: "metric",
    label: "Result",
    choices: [["failed", "Failed in any way"], ...data.metrics],
    test: (value, view) => (request) =>
      value === "failed" ? !passes(request, view) : request[view].counts.includes(value),
  },
  {
    name: "stage",
    label: "Stage of failure",
    choices: Object.entries(STAGES),
    test: (value, view) => (request) => request[view].stage === value,
  },
  {
    name: "outcome",
    label: "Outcome",
    choices: distinct(data.results.map((result) => result.outcome).sort()),
    test: (value, view) => (request) => request[view].outcome === value,
  },
  {
    name: "flipped",
    label: "Flipped",
    choices: data.flips.map(({ id, label }) => [id, visible(label)]),
    test: flipped,
  },
  {
    name: "split",
    label: "Split",
    choices: distinct(data.cases.map((item) => item.split).sort()),
    test: (value) => (request) => request.item.split === value,
  },
  {
    name: "start",
    label: "Start",
    choices: distinct(requests.map((request) => (request.cold ? "cold" : "warm"))),
    test: (value) => (request) => request.cold === (value === "cold"),
  },
  {
    name: "view",
    label: "Judged on",
    choices: VIEWS.filter(([view]) => view !== data.view),
    unset: VIEWS.find(([view]) => view === data.view)?.[1],
  },
  {
    name: "order",
    label: "Order",
    choices: [["suite", "As in the suite"], ["slowest", "Slowest first"]],
    unset: "Failures first",
  },
  { name: "case", label: "Case", test: (value) => (request) => request.item.id === value },
  { name: "error", label: "Error", test: (value, view) => (request) => request[view].errors.includes(value) },
  { name: "field", label: "Not right in", test: notRightIn },
  { name: "lost", label: "Lost at", test: lostAt },
  { name: "retried", label: "Retried", test: () => (request) => request.attempts.length > 1 },
];

/** @param {string} id @returns {Test} */
function flipped(id) {
  const members = (data.flips.find((flips) => flips.id === id)?.members ?? []).map(
    ([candidates, mode, cases]) => ({ candidates, mode, cases: new Set(cases) }),
  );
  return (request) =>
    !request.cold &&
    members.some(
      ({ candidates, mode, cases }) =>
        mode === request.mode && candidates.includes(request.candidate) && cases.has(request.item.id),
    );
}

/** @param {string} path @param {View} view @returns {Test} */
function notRightIn(path, view) {
  const field = data.fields.indexOf(path);
  const isJudged = data.field_sets.map((fields) => fields.includes(field));
  return (request) => isJudged[request.item.fields] && (request[view].faulty_fields?.includes(field) ?? true);
}

/** @param {string} step @param {View} view @returns {Test} */
function lostAt(step, view) {
  const before = STEP_BEFORE[step];
  return ({ [view]: { counts } }) => !counts.includes(step) && (!before || counts.includes(before));
}

/** Each text is lowered once, at the first search. @type {{cases: string[], replies: string[]} | undefined} */
let searchable;

/** @param {string} query @returns {Test} */
function search(query) {
  searchable ??= {
    cases: data.cases.map(({ id, input, key }) => `${id}\n${input}\n${key ?? ""}`.toLowerCase()),
    replies: data.replies.map((reply) => reply.text.toLowerCase()),
  };
  const { cases, replies } = searchable;
  const wanted = query.toLowerCase();
  const inCases = new Set(data.cases.filter((_, index) => cases[index].includes(wanted)));
  const inReplies = replies.map((text) => text.includes(wanted));
  return (request) => inCases.has(request.item) || request.attempts.some(([reply]) => inReplies[reply]);
}

/** @param {URLSearchParams} state @returns {View} */
function viewOf(state) {
  return VIEWS.find(([view]) => view === state.get("view"))?.[0] ?? data.view;
}

/** @param {URLSearchParams} state */
function matching(state) {
  const view = viewOf(state);
  const tests = FILTERS.flatMap(({ name, test }) => {
    const value = state.get(name);
    return value === null || !test ? [] : [test(value, view)];
  });
  const query = state.get("search");
  if (query) tests.push(search(query));
  return requests.filter((request) => tests.every((test) => test(request)));
}
