// jsonassay, with its whole record: the manifest, a warm-up, every attempt on disk, and the reports.

import { median, sum, timed } from "../timed.js";

/**
 * @typedef {import("./job.js").Job} Job
 * @typedef {{requests: number, first: {semantic: {count: number}, latency_ms: {p50: number}}}} Group
 * @typedef {{run: string, groups: Group[], comparison?: {verdict: string}}} Summary
 */

const PROGRAM = process.env.JSONASSAY_BIN ?? "jsonassay";
export const ONCE = ["--repeats=1", "--attempts=1"];

/** @param {string} cwd @param {string[]} args */
export function command(cwd, args, statuses = [0]) {
  return timed([PROGRAM, ...args], { cwd, statuses });
}

/** @param {import("../timed.js").Finished} finished @returns {Summary} */
export function summaryOf(finished) {
  return JSON.parse(finished.output());
}

/** @param {Summary} summary */
export function passedIn(summary) {
  return sum(summary.groups.map((group) => group.first.semantic.count));
}

/** @param {Job} job */
export function stackArguments({ url, models, sampling }) {
  const { temperature, context, maxTokens } = sampling;
  const settings = `temperature=${temperature},context=${context},max_tokens=${maxTokens}`;
  return [`--url=${url}`, ...models.map((model) => `--model=${model},${settings}`)];
}

/** @param {Job} job */
export function runArguments(job) {
  return [
    "run",
    "suite",
    ...stackArguments(job),
    `--modes=${job.modes}`,
    `--concurrency=${job.inFlight}`,
    ...ONCE,
  ];
}

/** @param {Job} job @returns {Promise<import("../server.js").Message[]>} */
export async function openingMessages(job) {
  const dry = await command(job.folder, [...runArguments(job), "--dry-run"]);
  return JSON.parse(dry.output().split("\n")[0]).messages.slice(0, -1);
}

/** @param {string[]} wrapper A command to run it under. @returns {import("./job.js").Tool} */
export function jsonassayUnder(wrapper) {
  return {
    name: "jsonassay",
    async run(job) {
      const finished = await timed([...wrapper, PROGRAM, ...runArguments(job), "--format=json"], {
        cwd: job.folder,
      });
      const summary = summaryOf(finished);
      const medianLatencyMs = async () => median(summary.groups.map((group) => group.first.latency_ms.p50));
      return { ...finished, passed: passedIn(summary), medianLatencyMs };
    },
  };
}

export const jsonassay = jsonassayUnder([]);
