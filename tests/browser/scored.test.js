// Reports of answers that were made up for the purpose: hostile ones, and very many.

import assert from "node:assert/strict";
import { test } from "node:test";
import { figures, follow, found, jsonassay, open, write, writeLines } from "./support.js";

const HOSTILE = "</script><!--<script><img src=x onerror=alert(1)>]]>&amp;\"'#?%`|\u001b[2J\u0000\u202e";
const SHOWN = HOSTILE.replace("\u001b", "\\u{1b}").replace("\u0000", "\\u{0}").replace("\u202e", "\\u{202e}");

function suite(field, cases) {
  write("suite/suite.toml", "name = 's'\ninstructions = 'Extract.'\nschema = 'schema.json'\ncases = 'cases.jsonl'");
  write("suite/schema.json", JSON.stringify({ type: "object", properties: { [field]: { type: "string" } } }));
  writeLines("suite/cases.jsonl", cases);
}

function score(answers) {
  return figures("score", "suite", writeLines("answers.jsonl", answers), "--summary-only");
}

test("hostile text stays text, in the page and in JUnit", async (t) => {
  const ids = [`${HOSTILE}1`, `${HOSTILE}2`];
  suite(HOSTILE, ids.map((id) => ({ id, family: HOSTILE, input: id, expected: { [HOSTILE]: "right" } })));
  const outputs = [JSON.stringify({ [HOSTILE]: HOSTILE }), HOSTILE];
  score(ids.map((id, index) => ({ case: id, candidate: HOSTILE, output: outputs[index] })));

  const page = await open(t, ["report", "latest"]);
  assert.equal((await page.locator(".funnel caption").textContent()).trim(), SHOWN);
  assert.deepEqual(await follow(page.locator('.heat a[href*="field="]')), { requests: 2, cases: 2 });
  assert.deepEqual(await follow(page.locator('.errors td > a[href*="error=wrong"]')), { requests: 1, cases: 1 });
  await page.locator(".differences").waitFor();
  await follow(page.locator("#errors .names a").last());
  assert.equal(await page.locator(".question pre").first().textContent(), `${SHOWN}2`);
  assert.equal(await page.locator(".reply").textContent(), SHOWN);
  assert.equal(await page.locator("img").count(), 0);

  const blank = await page.context().browser().newPage();
  const names = await blank.evaluate((xml) => {
    const parsed = new DOMParser().parseFromString(xml, "application/xml");
    return [...parsed.querySelectorAll("parsererror, testcase")].map((node) => node.getAttribute("name"));
  }, jsonassay("report", "latest", "--format", "junit"));
  assert.deepEqual(names, ["the run is finished", `${SHOWN} is measured on eval cases`]);
});

test("a comparison's flips lead to both runs' answers, side by side", async (t) => {
  const ids = Array.from({ length: 30 }, (_, index) => `case-${index}`);
  suite("a", ids.map((id) => ({ id, input: id, expected: { a: "right" } })));
  const answers = (isWrong) =>
    ids.map((id, index) => ({ case: id, output: JSON.stringify({ a: isWrong(index) ? "wrong" : "right" }) }));
  const runs = [score(answers((index) => index === 0)).run, score(answers((index) => index >= 18)).run];
  const [{ gains, losses }] = figures("compare", ...runs).pairs;
  assert.deepEqual([gains, losses], [1, 12]);

  const page = await open(t, ["compare", ...runs]);
  assert.match(await page.locator(".badge").textContent(), /Regression/);
  assert.equal((await follow(page.locator('header a[href*="broke"]'))).cases, losses);
  assert.equal((await follow(page.locator('header a[href*="fixed"]'))).cases, gains);
  await page.locator(".detail").waitFor();
  assert.deepEqual(await page.locator(".answer h5").allTextContents(), ["answers", "answers (old run)"]);
  assert.deepEqual(await page.locator(".reply").allTextContents(), ['{"a":"right"}', '{"a":"wrong"}']);
});

test("beyond 50,000 requests, the page keeps every figure and every failure, and says what it left out", async (t) => {
  const ids = Array.from({ length: 100 }, (_, index) => `case-${index}`);
  suite("a", ids.map((id) => ({ id, input: id, expected: { a: "right" } })));
  const answer = (_, index) => ({ case: ids[index % 100], output: `{"a":"${index < 50_000 ? "right" : "wrong"}"}` });
  score(Array.from({ length: 50_300 }, answer));

  const page = await open(t, ["report", "latest"]);
  assert.match(await page.locator("#rates").textContent(), /50,000\/50,300/);
  assert.match(await page.locator("#sample").textContent(), /all 50,300 .* sample of 50,000, .* 300 of the 300 /);
  assert.equal((await found(page)).requests, 50_000);
  await page.selectOption("[name=metric]", "silent_wrong");
  assert.equal((await found(page)).requests, 300);
});
