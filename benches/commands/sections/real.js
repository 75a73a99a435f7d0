// A real Ollama that holds one model at a time. What it did is read from its own log.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { duration, printTable, target, whole } from "../table.js";
import { median, sum } from "../timed.js";
import { prepare } from "../tools/job.js";
import { command, jsonassay, stackArguments, summaryOf } from "../tools/jsonassay.js";
import { promptfoo, promptfooByModel } from "../tools/promptfoo.js";

const { SERVER_URL = "", SERVER_LOG = "", REAL_MODELS = "" } = process.env;
const SUITE = join(import.meta.dirname, "../../../suites/displacement");
const MODES = ["free", "constrained"];
/** @type {Record<string, number>} */
const SECONDS_IN = { h: 3600, m: 60, s: 1, ms: 1e-3, µs: 1e-6, ns: 1e-9 };

/**
 * Does `action` on a server with no model loaded, and gives the durations of the chats that the server logged.
 * @template T @param {() => Promise<T>} action
 */
async function logged(action) {
  for (const model of REAL_MODELS.split(" ")) {
    await (
      await fetch(`${SERVER_URL}/api/generate`, {
        method: "POST",
        body: JSON.stringify({ model, keep_alive: 0 }),
      })
    ).text();
  }
  const before = readFileSync(SERVER_LOG).length;
  const result = await action();
  const log = readFileSync(SERVER_LOG).subarray(before).toString();
  const chats = [...log.matchAll(/^\[GIN\] [^|]*\| (\d+) \|([^|]*)\|[^|]*\| POST +"\/api\/chat"/gm)].map(
    ([, status, time]) => {
      assert.equal(status, "200", "the server refused a request");
      return sum(
        [...time.matchAll(/([\d.]+)([a-zµ]+)/g)].map(([, amount, unit]) => Number(amount) * SECONDS_IN[unit]),
      );
    },
  );
  return { result, chats, loads: log.match(/msg="starting runner".*--model/g)?.length ?? 0 };
}

/**
 * The first cases of the displacement suite, judged by plain equality as every tool can.
 * @param {string} folder
 * @param {number} count
 */
function displacement(folder, count) {
  const read = (/** @type {string} */ name) => readFileSync(join(SUITE, name), "utf8");
  const cases = read("cases.jsonl")
    .split("\n")
    .slice(0, count)
    .map((text) => {
      const { id, input, expected } = JSON.parse(text);
      return { id, input, expected };
    });
  const settings = read("suite.toml")
    .split("[[fields]]")[0]
    .replaceAll(/^(schema|cases) = .*/gm, "");
  const work = { schema: JSON.parse(read("schema.json")), cases, settings };
  return prepare({ folder, work, url: SERVER_URL, models: REAL_MODELS.split(" "), modes: MODES });
}

/** @type {import("../main.js").Section} */
export async function real({ folder, quick }) {
  const job = await displacement(folder, quick ? 2 : 12);
  const requests = job.work.cases.length * job.models.length * MODES.length;
  // Nobody pays for the first read of the weights from disk.
  await command(folder, ["freeze", "warm.toml", ...stackArguments(job)]);
  const rows = [];
  for (const tool of [jsonassay, promptfoo, promptfooByModel]) {
    const { result, chats, loads } = await logged(() => tool.run(job));
    // Ours also loads, warms up and unloads through chats.
    assert(
      tool === jsonassay ? chats.length > requests : chats.length === requests,
      `${tool.name} sent ${chats.length} chats`,
    );
    const latency = duration((await result.medianLatencyMs()) / 1000);
    rows.push([
      tool.name,
      duration(result.seconds),
      `${loads}`,
      `${chats.length}`,
      latency,
      `${result.passed} of ${requests}`,
    ]);
  }
  const title = `${job.models.length} quantizations, ${MODES.length} modes, ${job.work.cases.length} cases`;
  printTable(
    [title, "Time", "Model loads", "Chats at the server", "Median latency reported", "Passed"],
    rows,
  );
}

/** @type {import("../main.js").Section} */
export async function busy({ folder, quick }) {
  const size = quick ? ["--repeats=1", "--limit=4"] : ["--repeats=2"];
  const args = [
    "run",
    "displacement",
    ...stackArguments(await displacement(folder, 1)),
    "--attempts=1",
    ...size,
    "--format=json",
  ];
  const { result, chats } = await logged(() => command(folder, args));
  const { run, groups } = summaryOf(result);
  const requests = sum(groups.map((group) => group.requests));
  assert(chats.length > requests, `the server logged ${chats.length} chats for ${requests} requests`);

  const attempts = readFileSync(join(folder, "runs", run, "attempts.jsonl"), "utf8")
    .trimEnd()
    .split("\n");
  const scored = attempts.map((text) => JSON.parse(text).reply.server.total_us / 1e6);
  const percent = (/** @type {number[]} */ parts) => `${((100 * sum(parts)) / result.seconds).toFixed(1)}%`;
  printTable(
    [
      `A run of ${whole(requests)} requests in ${duration(result.seconds)}, median ${duration(median(scored))}`,
      "Share of the run",
      "Target",
    ],
    [
      ["The server is busy", percent(chats), target("97%", sum(chats) >= 0.97 * result.seconds)],
      ["It is busy with a scored request", percent(scored), ""],
    ],
  );
}
