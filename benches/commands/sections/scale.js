// `score`, `report` and `compare` on many requests.

import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { duration, figure, printTable, target, whole } from "../table.js";
import { typical } from "../timed.js";
import { command, passedIn, summaryOf } from "../tools/jsonassay.js";
import { MODELS, orders, rightAnswers, writeAnswers, writeSuite } from "../work.js";

/** Two candidates in two modes, five times each. */
const ROUNDS = ["q8", "q4"].flatMap((candidate) =>
  ["free", "constrained"].flatMap((mode) => Array.from({ length: 5 }, () => ({ candidate, mode }))),
);
/** Ten times the work may take this many times as long and still count as linear. */
const LINEAR = 12;
/** One run's noise is as large as the room that `LINEAR` leaves. */
const FEWEST_RUNS = 3;

/** @param {string} parent @param {number} requests */
async function measure(parent, requests) {
  const work = orders(requests / ROUNDS.length);
  const folder = writeSuite(join(parent, String(requests)), work);
  const scoreOf = async (/** @type {keyof typeof MODELS} */ name) => {
    writeAnswers(join(folder, `${name}.jsonl`), work, MODELS[name], ROUNDS);
    return command(folder, ["score", "suite", `${name}.jsonl`, "--format=json"]);
  };
  const [score, other] = [await typical(() => scoreOf("good"), FEWEST_RUNS), await scoreOf("equal")];
  const [old, later] = [summaryOf(score).run, summaryOf(other).run];
  // A new folder each time, so that nothing that an earlier command left there is reused.
  const report = await typical(
    () => command(folder, ["report", old, "--format=json", `--reports-dir=${randomUUID()}`]),
    FEWEST_RUNS,
  );
  const compare = await typical(() => command(folder, ["compare", old, later, "--format=json"], [0, 4]), FEWEST_RUNS);

  const right = rightAnswers(work, MODELS.good) * ROUNDS.length;
  assert.deepEqual([passedIn(summaryOf(score)), passedIn(summaryOf(report))], [right, right]);
  /** @type {{pairs: {cases: number, losses: number}[]}} */
  const { pairs } = JSON.parse(compare.output());
  const flips = pairs.map(({ cases, losses }) => [cases, losses]);
  assert.deepEqual(flips, Array(4).fill([work.cases.length, work.cases.length / 50]));
  return { score, report, compare };
}

/** @type {import("../main.js").Section} */
export async function scale({ folder, quick }) {
  const requests = quick ? 10_000 : 100_000;
  const [small, large] = [await measure(folder, requests), await measure(folder, requests * 10)];
  const show = (/** @type {import("../timed.js").Cost} */ cost) =>
    `${duration(cost.seconds)} (${duration(cost.cpuSeconds)} of CPU), ${figure(cost.megabytes, "MB")}`;
  const rows = /** @type {const} */ (["score", "report", "compare"]).map((name) => {
    const growth = large[name].seconds / small[name].seconds;
    return [
      `\`${name}\``,
      show(small[name]),
      target("2 s", small[name].seconds < 2),
      show(large[name]),
      `${growth.toFixed(1)}x`,
      `${target(`${LINEAR}x`, growth <= LINEAR)}; ${target("500 MB", large[name].megabytes < 500)}`,
    ];
  });
  printTable(
    [
      "Command",
      `${whole(requests)} requests`,
      "Target",
      `${whole(requests * 10)} requests`,
      "Growth",
      "Targets",
    ],
    rows,
  );
}
