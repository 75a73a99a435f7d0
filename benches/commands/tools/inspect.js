// Inspect AI, through its Python API. Its settings are in inspect_task.py.

import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { timed } from "../timed.js";

const TASK = [process.env.INSPECT_PYTHON ?? "python3", join(import.meta.dirname, "inspect_task.py")];

/** @type {import("./job.js").Tool} */
export const inspect = {
  name: "Inspect AI",
  async run(job) {
    writeFileSync(join(job.folder, "job.json"), JSON.stringify(job));
    const finished = await timed([...TASK, "run", "job.json"], { cwd: job.folder });
    /** @type {{passed: number, log: string}} */
    const { passed, log } = JSON.parse(finished.output());
    // Reading the log back is a second process, so that it is not counted against the run.
    const medianLatencyMs = async () =>
      Number((await timed([...TASK, "latency", log], { cwd: job.folder })).output());
    return { ...finished, passed, medianLatencyMs };
  },
};
