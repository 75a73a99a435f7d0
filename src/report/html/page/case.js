
// One case: its row in the list and, once that is opened, every candidate's attempts side by side.

const EXCERPT_LENGTH = 200;
/** Of one candidate's different answers to a case, this many are shown at a time. */
const ANSWERS_AT_A_TIME = 5;
const MOST_REPEATS_NAMED = 8;

/** @param {Case} item @param {Asked[]} matches @param {View} view */
function caseRow(item, matches, view) {
  const alike = [...Map.groupBy(matches, (request) => request[view].words).values()];
  const tally = alike
    .sort((a, b) => b.length - a.length)
    .map((some) => verdict(some[0][view], `${some.length.toLocaleString("en")} `));
  const summary = element(
    "summary",
    "",
    element("b", "", visible(item.id), element("small", "", visible(item.family ?? ""))),
    element("span", "excerpt", item.input.slice(0, EXCERPT_LENGTH)),
    element("span", "tally", ...tally),
  );
  const row = element("details", "case", summary);
  row.addEventListener("toggle", () => row.append(caseDetail(item, new Set(matches))), { once: true });
  return row;
}

/** @param {Result} result */
function verdict(result, lead = "") {
  return element("span", `status ${result.tone}`, lead + result.words);
}

/** @param {string} title @param {(Node | false)[]} content */
function titled(title, ...content) {
  return element("div", "", element("h4", "", title), ...content);
}

/** @param {Case} item @param {Set<Asked>} matches */
function caseDetail(item, matches) {
  const key =
    item.key === null
      ? element("p", "why", "There is none, so the case is judged on syntax, schema and rules.")
      : element("pre", "", item.key);
  const question = element(
    "div",
    "question",
    titled("Input", element("pre", "", item.input), item.why !== null && element("p", "why", item.why)),
    titled("Answer key", key),
  );
  const position = (/** @type {Asked} */ request) => data.candidates.indexOf(request.candidate);
  const asked = requests
    .filter((request) => request.item === item)
    .sort((a, b) => b.mode.localeCompare(a.mode) || position(a) - position(b) || a.repeat - b.repeat);
  const modes = Map.groupBy(asked, ({ mode, cold }) => `In ${mode} mode${cold ? ", from a cold start" : ""}`);
  const answers = matchesFirst([...modes.entries()], matches).map(([title, ofMode]) => {
    const candidates = matchesFirst([...Map.groupBy(ofMode, (request) => request.candidate)], matches);
    return titled(title, element("div", "answers", ...candidates.map(([, own]) => answerCard(own, matches))));
  });
  const link = element("a", "", "Link to this case");
  link.href = addressOf(new URLSearchParams({ case: item.id }));
  return element("div", "detail", question, ...answers, element("p", "found", link));
}

/** What the filters asked for comes before what is there to hold it against.
 * @param {[string, Asked[]][]} groups @param {Set<Asked>} matches */
function matchesFirst(groups, matches) {
  const hasMatch = (/** @type {Asked[]} */ group) => Number(group.some((request) => matches.has(request)));
  return groups.sort(([, a], [, b]) => hasMatch(b) - hasMatch(a));
}

/** One candidate's requests. Repeats that said the same are shown once. @param {Asked[]} own @param {Set<Asked>} matches */
function answerCard(own, matches) {
  const said = (/** @type {Asked} */ request) => request.attempts.map(([reply]) => reply).join();
  const waiting = matchesFirst([...Map.groupBy(own, said)], matches);
  const more = element("button", "");
  const [{ candidate, mode }] = own;
  const isLoose = mode === "constrained" && data.unconstrained.includes(candidate);
  const title = element("h5", "", visible(candidate), isLoose && element("span", "flag", "not constrained"));
  const card = element("div", own.some((request) => matches.has(request)) ? "answer matches" : "answer", title, more);
  const showMore = () => {
    more.before(...waiting.splice(0, ANSWERS_AT_A_TIME).map(([, alike]) => requestBlock(alike)));
    more.textContent = count(waiting.length, "more answer");
    more.hidden = waiting.length === 0;
  };
  more.addEventListener("click", showMore);
  showMore();
  return card;
}

/** @param {Asked[]} alike */
function requestBlock(alike) {
  const repeats =
    alike.length > MOST_REPEATS_NAMED
      ? count(alike.length, "repeat")
      : `Repeat${alike.length > 1 ? "s" : ""} ${alike.map((request) => request.repeat).join(", ")}`;
  const attempts = alike[0].attempts.map((_, index) => attemptBlock(alike, index));
  return element("div", "request", element("small", "", repeats), ...attempts);
}

/** @param {Asked[]} alike @param {number} index */
function attemptBlock(alike, index) {
  const [{ attempts, first }] = alike;
  const [reply, repaired] = [data.replies[attempts[index][0]], data.results[attempts[index][1]]];
  const slowest = alike.reduce((most, request) => Math.max(most, request.attempts[index][2] ?? -1), -1);
  const wasRepaired = index === 0 && first.words !== repaired.words;
  const heading = element(
    "p",
    "",
    attempts.length > 1 && `Attempt ${index + 1} `,
    wasRepaired && verdict(first),
    wasRepaired && element("small", "", " and after repair "),
    verdict(repaired),
    slowest >= 0 && element("small", "", ` in ${alike.length > 1 ? "up to " : ""}${duration(slowest)}`),
  );
  const thinking = element("summary", "", "Thinking, which is not judged");
  return element(
    "div",
    "attempt",
    heading,
    reply.thinking && element("details", "", thinking, element("pre", "", reply.thinking)),
    element("pre", "reply", reply.text),
    reply.problems && element("ul", "", ...reply.problems.map((problem) => element("li", "", problem))),
    reply.differences && differenceTable(reply.differences),
  );
}

/** @param {Difference[]} differences */
function differenceTable(differences) {
  /** @param {string | null} value @param {string} tone */
  const cell = (value, tone) => element("td", value === null ? "quiet" : tone, value ?? "nothing");
  const head = element("tr", "", ...["Field", "Key", "Reply"].map((title) => element("th", "", title)));
  const rows = differences.map(([path, , expected, actual]) =>
    element("tr", "", element("th", "", path), cell(expected, ""), cell(actual, "bad")),
  );
  return element("table", "differences", element("thead", "", head), element("tbody", "", ...rows));
}
