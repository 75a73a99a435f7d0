// The reports of a real run and a real probe, both of SmolLM2 on Ollama.

import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { addRealRun, figures, follow, found, jsonassay, open } from "./support.js";

addRealRun();
const REPORT = ["report", "latest"];
const PROBE = ["probe", "--show", join(import.meta.dirname, "probe.json")];
const { groups } = figures(...REPORT);
const rows = jsonassay(...REPORT, "--format", "jsonl").trim().split("\n").map((line) => JSON.parse(line));

test("the summary and the charts give the JSON's numbers without JavaScript", async (t) => {
  const page = await open(t, REPORT, { javaScriptEnabled: false });
  assert.match(await page.locator("h1").textContent(), /right/i);
  for (const [index, { candidate, first, requests }] of groups.entries()) {
    const funnel = page.locator(".funnel").nth(index);
    assert.equal((await funnel.locator("caption").textContent()).trim(), candidate);
    const counts = (await funnel.locator("td:nth-child(3)").allTextContents()).map(Number);
    const steps = [first.syntax, first.schema, first.semantic, first.silent_wrong];
    assert.deepEqual(counts, [requests, ...steps.map((rate) => rate.count)]);
    const { count, of, low, high } = first.semantic;
    const note = await page.locator("#rates tbody tr").nth(index).locator("small").first().textContent();
    assert.equal(note, `${count}/${of} (${Math.floor(low * 100)}–${Math.ceil(high * 100)})`);
  }
  for (const chart of ["#trade-off .point", "#weak-spots .heat", "#latency .histogram", "#latency .strip"]) {
    assert(await page.locator(chart).first().isVisible(), chart);
  }
  assert.match(await page.locator("#setup").textContent(), /jsonassay run displacement --env manifest.toml --seed 1 /);
});

test("every count leads to exactly that many requests", async (t) => {
  const page = await open(t, REPORT);
  const kinds = [
    [".funnel td:nth-child(3) a, .errors td:nth-child(3) a", /^(\d+)$/],
    [".funnel a:has(.lost)", /^(\d+) lost/],
    ["#rates td a, #retries td:has(svg) a", /(\d+)\/\d+/],
    ["#retries td:last-child a", /(\d+) retried/],
    ['.heat td a[href*="family="]', /\/(\d+)/],
  ];
  for (const [selector, number] of kinds) {
    const links = await page.locator(selector).all();
    assert(links.length > 0, selector);
    for (const link of links) {
      const shown = Number((await link.textContent()).match(number)[1]);
      assert.equal((await follow(link)).requests, shown, await link.getAttribute("href"));
    }
  }
});

test("the filters and the search find the JSON's rows, and a view's link restores it", async (t) => {
  const page = await open(t, REPORT);
  let expected = rows;
  const steps = [
    ["mode", "free", (row) => row.mode === "free"],
    ["outcome", "answered", (row) => row.first.outcome === "answered"],
    ["candidate", "q8_0", (row) => row.candidate === "q8_0"],
    ["stage", "schema", (row) => row.first.schema === false],
    ["family", "distractors", (row) => row.family === "distractors"],
  ];
  for (const [name, value, keeps] of steps) {
    await page.selectOption(`[name=${name}]`, value);
    expected = expected.filter(keeps);
    assert(expected.length > 0, name);
    assert.equal((await found(page)).requests, expected.length, name);
  }
  await page.reload();
  assert.equal((await found(page)).requests, expected.length);
  assert.equal(await page.inputValue("[name=stage]"), "schema");

  assert.equal((await follow(page.locator("#clear"))).requests, rows.length);
  await page.fill("[name=search]", '"UNITS"');
  assert.equal((await found(page)).requests, rows.filter((row) => row.first.output.includes('"units"')).length);

  await follow(page.locator("#clear"));
  await page.selectOption("[name=flipped]", "candidates");
  const differs = (row, other) =>
    row.case === other.case && row.mode === other.mode && !row.first.semantic !== !other.first.semantic;
  const flipped = rows.filter((row) => rows.some((other) => differs(row, other)));
  assert.equal((await found(page)).requests, flipped.length);
});

test("the keyboard reaches the raw reply behind a number in two steps", async (t) => {
  const page = await open(t, REPORT);
  await page.locator(".funnel td.bad > a").last().press("Enter");
  await page.locator("#cases:focus").waitFor();
  const item = page.locator(".case").first();
  if ((await found(page)).cases > 1) await item.locator("> summary").press("Enter");
  const id = await item.locator("summary > b").evaluate((name) => name.firstChild.textContent);
  const { candidate, mode } = groups.at(-1);
  const row = rows.find((row) => row.case === id && row.candidate === candidate && row.mode === mode);
  const answer = item.locator(".answer.matches");
  assert.equal(await answer.locator(".reply").first().textContent(), row.first.output);
  assert.match(await answer.textContent(), /silent wrong/);
  assert(await answer.locator(".differences td.bad").first().isVisible());
  assert.equal(await item.locator(".answer").count(), groups.length);
});

test("a summary-only page keeps the figures, and has no script and no dead link", async (t) => {
  const [whole, summary] = [await open(t, REPORT), await open(t, [...REPORT, "--summary-only"])];
  assert.equal(await summary.locator("#rates").textContent(), await whole.locator("#rates").textContent());
  assert.equal(await summary.locator('script, a[href^="#cases"]').count(), 0);
});

test("no report is wider than a phone", async (t) => {
  for (const command of [REPORT, ["compare", "latest"], ["history"], PROBE]) {
    const page = await open(t, command, { viewport: { width: 360, height: 740 }, colorScheme: "dark" });
    await page.locator("details").evaluateAll((all) => all.forEach((details) => (details.open = true)));
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360, command[0]);
  }
});

test("a probe's finding opens its evidence, without JavaScript", async (t) => {
  const { findings } = figures(...PROBE);
  const page = await open(t, PROBE, { javaScriptEnabled: false });
  assert.equal(await page.locator("#findings li").count(), findings.length);
  const { variant, evidence } = findings.find((finding) => finding.status === "ignored");
  await page.locator("#findings a", { hasText: variant }).first().click();
  await page.locator(":target").waitFor();
  assert.equal((await page.locator(":target .said td").first().textContent()).trim(), evidence.reply.output);
});
