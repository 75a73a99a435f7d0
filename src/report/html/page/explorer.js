
// Joins the form, the address and the list of cases.

const CASES_AT_A_TIME = 25;
const FRAGMENT = "#cases";

const form = /** @type {HTMLFormElement} */ (byId("filters"));
const searchBox = /** @type {HTMLInputElement} */ (form.elements.namedItem("search"));
const selects = new Map(FILTERS.filter((filter) => filter.choices).map((filter) => [filter, addSelect(filter)]));

let state = new URLSearchParams();
/** The cases that match, and are not in the list yet. @type {[Case, Asked[]][]} */
let unlisted = [];

/** @param {Filter} filter */
function addSelect({ name, label, choices = [], unset }) {
  const select = element("select", "", new Option(unset ?? "All", ""));
  select.name = name;
  for (const [value, text] of choices) select.append(new Option(text, value));
  form.append(element("label", "", element("span", "", label), select));
  return select;
}

/** @param {URLSearchParams} filters */
function addressOf(filters) {
  return filters.size > 0 ? `${FRAGMENT}?${filters}` : FRAGMENT;
}

/** A filter with one choice tells nothing apart. @param {Filter} filter */
function isPointless({ name, choices }) {
  return ["split", "start"].includes(name) && choices?.length === 1;
}

function showFilters() {
  state.delete("view", data.view);
  for (const [filter, select] of selects) {
    if (isPointless(filter) && state.get(filter.name) === filter.choices?.[0][0]) state.delete(filter.name);
    const value = state.get(filter.name) ?? "";
    // A link may ask for something that no request in this file has.
    if (![...select.options].some((option) => option.value === value)) select.append(new Option(visible(value), value));
    select.value = value;
    select.classList.toggle("set", value !== "");
    /** @type {HTMLElement} */ (select.parentElement).hidden =
      value === "" && (isPointless(filter) || filter.choices?.length === 0);
  }
  const chips = FILTERS.filter((filter) => !filter.choices && state.has(filter.name)).map(({ name, label }) => {
    const chip = element("a", "", `${label}: ${visible(state.get(name) ?? "")}`);
    chip.href = addressOf(new URLSearchParams([...state].filter(([other]) => other !== name)));
    return chip;
  });
  byId("chips").replaceChildren(...chips);
  byId("clear").hidden = state.size === 0;
  byId("link").setAttribute("href", addressOf(state));
}

/** The higher, the earlier in the list. @param {Asked[]} matches @param {View} view */
function urgency(matches, view) {
  switch (state.get("order")) {
    case "suite":
      return 0;
    case "slowest":
      return matches.reduce((most, request) => Math.max(most, request.attempts[0][2] ?? 0), 0);
    default:
      return matches.reduce(
        (sum, request) => sum + Number(!passes(request, view)) + Number(request[view].counts.includes("silent_wrong")),
        0,
      );
  }
}

function showCases() {
  const view = viewOf(state);
  const matches = matching(state);
  unlisted = [...Map.groupBy(matches, (request) => request.item)]
    .map((entry) => ({ entry, rank: urgency(entry[1], view) }))
    .sort((a, b) => b.rank - a.rank || a.entry[0].position - b.entry[0].position)
    .map(({ entry }) => entry);
  const within = document.getElementById("sample") ? " of the sample" : "";
  byId("found").textContent = `${count(matches.length, "request")}${within} in ${count(unlisted.length, "case")}`;
  byId("list").replaceChildren();
  const rows = listMore();
  if (rows.length === 1) rows[0].open = true;
}

function listMore() {
  const rows = unlisted.splice(0, CASES_AT_A_TIME).map(([item, matches]) => caseRow(item, matches, viewOf(state)));
  byId("list").append(...rows);
  byId("more").hidden = unlisted.length === 0;
  return rows;
}

function show() {
  showFilters();
  showCases();
}

function followAddress() {
  const [anchor] = location.hash.split("?", 1);
  if (anchor !== FRAGMENT) return false;
  state = new URLSearchParams(location.hash.slice(anchor.length));
  show();
  byId("cases").scrollIntoView();
  byId("cases").focus({ preventScroll: true });
  searchBox.value = state.get("search") ?? "";
  return true;
}

form.addEventListener("submit", (event) => event.preventDefault());
form.addEventListener("input", (event) => {
  const { name, value } = /** @type {HTMLInputElement} */ (event.target);
  if (value) state.set(name, value);
  else state.delete(name);
  show();
  history.replaceState(null, "", addressOf(state));
});
byId("more").addEventListener("click", () => listMore()[0].querySelector("summary")?.focus());
addEventListener("hashchange", followAddress);
// A link to the address that the page already has changes nothing, and must still lead here.
addEventListener("click", (event) => {
  const link = event.target instanceof Element && event.target.closest("a");
  if (link && link.getAttribute("href") === location.hash) followAddress();
});

byId("explorer").hidden = false;
if (!followAddress()) show();
