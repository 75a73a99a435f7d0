// Every command on inputs that are large in one direction, each at its full size and at a quarter of it.

import assert from "node:assert/strict";
import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Scripted } from "../server.js";
import { duration, printTable, whole } from "../table.js";
import { ONCE, command, passedIn, summaryOf } from "../tools/jsonassay.js";
import {
  LINE,
  MODELS,
  ORDER,
  line,
  objectOf,
  orders,
  rightAnswers,
  writeAnswers,
  writeSuite,
} from "../work.js";

/**
 * @typedef {{work: import("../work.js").Work, candidates?: number, nights?: number}} Input
 * @typedef {Map<string, import("../timed.js").Cost>} Costs
 */

/** @type {{name: string, size: number, make: (size: number) => Input}[]} */
const SHAPES = [
  { name: "cases", size: 20_000, make: (size) => ({ work: orders(size) }) },
  { name: "candidates of 100 cases", size: 100, make: (size) => ({ work: orders(100), candidates: size }) },
  { name: "kB in each of 100 documents", size: 400, make: (size) => ({ work: longDocuments(size) }) },
  { name: "unordered items in each of 20 answers", size: 800, make: (size) => ({ work: longArrays(size) }) },
  { name: "cases with their own schema", size: 4000, make: (size) => ({ work: ownSchemas(size) }) },
  {
    name: "nights of 1,000 requests",
    size: 365,
    make: (size) => ({ work: orders(250), candidates: 4, nights: size }),
  },
];
/** Quicker commands are mostly start-up, and their growth is mostly noise. */
const LEAST_CPU_SECONDS = 0.3;
const ANY_VERDICT = [0, 1, 4];

/** @param {number} kilobytes */
function longDocuments(kilobytes) {
  const work = orders(100);
  for (const [index, one] of work.cases.entries()) {
    for (let clause = 1; one.input.length < kilobytes * 1000; clause++) {
      one.input += `\nClause ${clause}: a "late" pallet of ${line(index * 5000 + clause).sku} costs ${clause % 97} € a day.`;
    }
  }
  return work;
}

/** @param {number} items */
function longArrays(items) {
  const { cases, settings } = orders(20);
  return {
    schema: objectOf({ lines: { type: "array", items: objectOf(LINE) } }),
    cases: cases.map((one, index) => ({
      ...one,
      expected: { lines: Array.from({ length: items }, (_, item) => line(index * items + item)) },
    })),
    settings: `${settings}[[fields]]\npath = "$.lines"\nunordered = true\n`,
  };
}

/** @param {number} count */
function ownSchemas(count) {
  const work = orders(count);
  for (const [index, one] of work.cases.entries()) {
    one.schema = objectOf({ ...ORDER, [`note_${index}`]: { type: "string", pattern: `^[a-z]+ ${index}$` } });
    one.expected[`note_${index}`] = `note ${index}`;
  }
  return work;
}

/**
 * Copies a run to the days before it.
 * @param {string} runs
 * @param {string} id
 * @param {number} nights
 */
function backdate(runs, id, nights) {
  const text = readFileSync(join(runs, id, "plan.json"), "utf8");
  const { created } = JSON.parse(text);
  for (let night = 1; night < nights; night++) {
    const date = new Date(Date.parse(created) - night * 86_400_000).toISOString();
    const copy = date.slice(0, 10).replaceAll("-", "") + id.slice(8);
    cpSync(join(runs, id), join(runs, copy), { recursive: true });
    writeFileSync(join(runs, copy, "plan.json"), text.replace(id, copy).replace(created, date));
  }
}

/** @param {string} folder @param {Input} input @returns {Promise<Costs>} */
async function measure(folder, { work, candidates = 1, nights = 1 }) {
  const models = Array.from({ length: candidates }, (_, index) => `model-${index}`);
  using server = await Scripted.start(work, models);
  writeAnswers(
    join(writeSuite(folder, work), "answers.jsonl"),
    work,
    MODELS.equal,
    models.map((candidate) => ({ candidate })),
  );

  /** @type {Costs} */
  const costs = new Map();
  /** @param {string} name @param {string[]} args @param {number[]} [statuses] */
  const time = async (name, args, statuses) => {
    const finished = await command(folder, args, statuses);
    costs.set(name, finished);
    return finished;
  };
  await time("`init`", ["init", "started", "--schema=suite/schema.json"]);
  await time("`check`", ["check", "suite"]);
  await time("`freeze`", [
    "freeze",
    "stack.toml",
    `--url=${server.url}`,
    ...models.map((model) => `--model=${model},context=524288`),
  ]);
  await time("`verify`", ["verify", "stack.toml"]);
  const ran = summaryOf(
    await time("`run`", ["run", "suite", "--env=stack.toml", "--modes=free", ...ONCE, "--format=json"]),
  );
  assert.equal(server.served.length, work.cases.length * candidates);
  assert.equal(passedIn(ran), rightAnswers(work, MODELS.good) * candidates);
  backdate(join(folder, "runs"), ran.run, nights);

  await time("`resume`, nothing left", ["resume", ran.run]);
  const scored = summaryOf(await time("`score`", ["score", "suite", "answers.jsonl", "--format=json"]));
  assert.equal(passedIn(scored), rightAnswers(work, MODELS.equal) * candidates);
  for (const format of ["table", "csv", "html"])
    await time(`\`report\`, ${format}`, ["report", ran.run, `--format=${format}`]);
  await time("`show`", ["show", ran.run, "order-8"]);
  await time("`compare`", ["compare", ran.run, scored.run], ANY_VERDICT);
  await time("`approve`", ["approve", "latest", "--as=approved"]);
  await time("`history`", ["history"]);
  await time("`history`, again", ["history"]);
  return costs;
}

/** @type {import("../main.js").Section} */
export async function shapes({ folder, quick }) {
  /** @type {{title: string, small: Costs, large: Costs}[]} */
  const columns = [];
  for (const [index, { name, size, make }] of SHAPES.entries()) {
    const full = quick ? size / 10 : size;
    const at = (/** @type {number} */ part) =>
      measure(join(folder, `${index}-${Math.round(part)}`), make(Math.round(part)));
    columns.push({ title: `${whole(full)} ${name}`, small: await at(full / 4), large: await at(full) });
  }
  /** @param {string} name @param {(typeof columns)[0]} column */
  const cell = (name, { small, large }) => {
    const [before, after] = [small.get(name), large.get(name)];
    assert(before && after);
    const growth = after.cpuSeconds / Math.max(before.cpuSeconds, 0.01);
    const shown = after.cpuSeconds < LEAST_CPU_SECONDS ? "" : `, ${growth.toFixed(1)}x`;
    return `${duration(after.seconds)}, ${whole(after.megabytes)} MB${shown}`;
  };
  printTable(
    ["Command", ...columns.map(({ title }) => title)],
    [...columns[0].large.keys()].map((name) => [name, ...columns.map((column) => cell(name, column))]),
  );
}
