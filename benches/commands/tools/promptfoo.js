// promptfoo, with no cache, database, logs, table or telemetry. It writes its results to one file.

import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { median, timed } from "../timed.js";

/** @typedef {import("./job.js").Job} Job */

const SWITCHED_OFF = ["TELEMETRY", "UPDATE", "SHARING", "REMOTE_GENERATION", "DEBUG_LOG", "ERROR_LOG"];
const PROGRAM = process.env.PROMPTFOO ?? "promptfoo";
const ENVIRONMENT = {
  ...Object.fromEntries(SWITCHED_OFF.map((part) => [`PROMPTFOO_DISABLE_${part}`, "1"])),
  // Lets Node.js keep the compiled code, which shortens the start.
  NODE_COMPILE_CACHE: join(dirname(PROGRAM), "../.compiled"),
};
const SOME_TESTS_FAILED = 100;

/** @param {Job} job @param {boolean} byModel */
function configuration({ work, models, modes, sampling }, byModel) {
  const options = {
    temperature: sampling.temperature,
    num_ctx: sampling.context,
    num_predict: sampling.maxTokens,
  };
  const providers = models.flatMap((model) =>
    modes.map((mode) => ({
      id: `ollama:chat:${model}`,
      label: `${model} ${mode}`,
      config: {
        ...options,
        passthrough: { stream: false },
        ...(mode === "constrained" && { format: work.schema }),
      },
    })),
  );
  const tests = work.cases.map(({ input, expected }) => ({
    vars: { input },
    assert: [{ type: "equals", value: expected }],
  }));
  return {
    prompts: ["file://prompt.json"],
    providers,
    defaultTest: { assert: [{ type: "is-json", value: work.schema }] },
    tests: byModel
      ? providers.flatMap(({ label }) => tests.map((test) => ({ ...test, providers: [label] })))
      : tests,
  };
}

/** @param {string} name @param {boolean} byModel @returns {import("./job.js").Tool} */
function variant(name, byModel) {
  return {
    name,
    async run(job) {
      const results = join(job.folder, "promptfoo.jsonl");
      rmSync(results, { force: true });
      const messages = [...job.opening, { role: "user", content: "{{input}}" }];
      writeFileSync(join(job.folder, "prompt.json"), JSON.stringify(messages));
      writeFileSync(join(job.folder, "promptfoo.json"), JSON.stringify(configuration(job, byModel)));
      const flags = ["--no-cache", "--no-write", "--no-share", "--no-table", "--no-progress-bar"];
      const finished = await timed(
        [PROGRAM, "eval", "-c", "promptfoo.json", "-o", results, "-j", `${job.inFlight}`, ...flags],
        {
          cwd: job.folder,
          env: { ...ENVIRONMENT, OLLAMA_BASE_URL: job.url },
          statuses: [0, SOME_TESTS_FAILED],
        },
      );
      /** @type {{success: boolean, latencyMs: number}[]} */
      const rows = readFileSync(results, "utf8")
        .trimEnd()
        .split("\n")
        .map((row) => JSON.parse(row));
      const medianLatencyMs = async () => median(rows.map((row) => row.latencyMs));
      return { ...finished, passed: rows.filter((row) => row.success).length, medianLatencyMs };
    },
  };
}

/** Asks every model the first case, then the second, and so on. */
export const promptfoo = variant("promptfoo", false);
/** Has a copy of each test for each model, which makes it finish one model before the next. */
export const promptfooByModel = variant("promptfoo, tests copied for each model", true);
