// The time until a drop of 20 points is known: our early stop against promptfoo's whole run.

import assert from "node:assert/strict";
import { Scripted } from "../server.js";
import { duration, printTable, shareOf } from "../table.js";
import { median } from "../timed.js";
import { prepare, runVerified } from "../tools/job.js";
import { command, runArguments, summaryOf } from "../tools/jsonassay.js";
import { promptfoo } from "../tools/promptfoo.js";
import { MODELS, orders } from "../work.js";

const CASES = 500;

/** @type {import("../main.js").Section} */
export async function verdict({ folder, quick }) {
  const [delayMs, seeds] = quick ? [5, [1]] : [50, [1, 2, 3, 4, 5]];
  const work = orders(CASES);
  using server = await Scripted.start(work);
  const job = await prepare({ folder, work, url: server.url });

  // Where the run stops depends on the order of the cases, which the baseline's seed fixes.
  const baselines = [];
  for (const seed of seeds) {
    baselines.push(
      summaryOf(await command(folder, [...runArguments(job), `--seed=${seed}`, "--format=json"])).run,
    );
  }

  server.model = MODELS.regressed;
  server.delayMs = delayMs;
  const [times, requests] = /** @type {number[][]} */ ([[], []]);
  for (const baseline of baselines) {
    server.reset();
    const finished = await command(
      folder,
      ["run", `--baseline=${baseline}`, "--stop-early", "--format=json"],
      [1],
    );
    assert.equal(summaryOf(finished).comparison?.verdict, "regression");
    times.push(finished.seconds);
    requests.push(server.served.length);
  }
  const theirs = await runVerified(promptfoo, job, server);

  /** @param {number[]} values @param {(value: number) => string} show */
  const spread = (values, show) =>
    `${show(median(values))} (${show(Math.min(...values))} to ${show(Math.max(...values))})`;
  printTable(
    [
      `A drop of 20 points, ${CASES} cases of ${delayMs} ms`,
      `jsonassay, median of ${seeds.length} seeds`,
      promptfoo.name,
      "Share",
      "Target",
    ],
    [
      [
        "Time to the verdict",
        spread(times, duration),
        duration(theirs.seconds),
        ...shareOf(median(times), theirs.seconds, 4),
      ],
      ["Requests", spread(requests, String), String(CASES), "", ""],
    ],
  );
}
