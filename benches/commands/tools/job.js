// One piece of work, in terms that every tool can be given.

import assert from "node:assert/strict";
import { rightAnswers, writeSuite } from "../work.js";
import { openingMessages } from "./jsonassay.js";

/**
 * @typedef {object} Job
 * @property {string} folder Holds the suite, and whatever the tools write.
 * @property {import("../work.js").Work} work
 * @property {string} url
 * @property {string[]} models
 * @property {string[]} modes
 * @property {number} inFlight
 * @property {import("../server.js").Message[]} opening The messages that come before each case.
 * @property {{temperature: number, context: number, maxTokens: number}} sampling
 *
 * @typedef {import("../timed.js").Cost & {passed: number, medianLatencyMs: () => Promise<number>}} Result
 * @typedef {{name: string, run: (job: Job) => Promise<Result>}} Tool
 */

/**
 * The other tools are given the messages that jsonassay says it would send.
 * @param {Pick<Job, "folder" | "work" | "url"> & Partial<Job>} given
 * @returns {Promise<Job>}
 */
export async function prepare(given) {
  writeSuite(given.folder, given.work);
  const sampling = { temperature: 0, context: 2048, maxTokens: 64 };
  const job = { models: ["scripted"], modes: ["free"], inFlight: 1, opening: [], sampling, ...given };
  return { ...job, opening: await openingMessages(job) };
}

/**
 * Runs a tool, and fails unless the server saw all the work and the tool passed just the right answers.
 * @param {Tool} tool @param {Job} job @param {import("../server.js").Scripted} server
 */
export async function runVerified(tool, job, server) {
  server.reset();
  const result = await tool.run(job);
  server.assertEachCaseAskedOnce(tool.name);
  const right = rightAnswers(job.work, server.model);
  assert.equal(result.passed, right, `${tool.name} passed ${result.passed} answers, and ${right} were right`);
  return result;
}
