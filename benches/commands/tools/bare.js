// The least that a client can do: write ready-made bytes to a socket, and wait for the end of the answer.
// As a program, it takes a job's file and prints the seconds for one request.

import { readFileSync, writeFileSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";
import { timed } from "../timed.js";

/** @typedef {import("./job.js").Job} Job */

/** @param {Job} job @param {boolean} stream The server has more to do for a stream. */
export async function bareRequest(job, stream) {
  writeFileSync(join(job.folder, "bare.json"), JSON.stringify({ job, stream }));
  const finished = await timed([process.execPath, import.meta.filename, "bare.json"], { cwd: job.folder });
  return { seconds: Number(finished.output()) };
}

/** @param {{job: Job, stream: boolean}} given */
function ask({ job, stream }) {
  const requests = job.work.cases.map(({ input }) => {
    const body = JSON.stringify({
      model: job.models[0],
      messages: [...job.opening, { role: "user", content: input }],
      stream,
    });
    return Buffer.from(
      `POST /api/chat HTTP/1.1\r\nhost: bare\r\ncontent-length: ${Buffer.byteLength(body)}\r\n\r\n${body}`,
    );
  });
  let [sent, start, received] = [0, 0, ""];
  const socket = connect({ host: "127.0.0.1", port: Number(new URL(job.url).port), noDelay: true }, () => {
    start = performance.now();
    socket.write(requests[sent++]);
  });
  socket.setEncoding("latin1").on("data", (chunk) => {
    received += chunk;
    const head = /content-length: (\d+).*?\r\n\r\n/is.exec(received);
    if (!head || received.length < head.index + head[0].length + Number(head[1])) return;
    received = "";
    if (sent < requests.length) return void socket.write(requests[sent++]);
    console.log((performance.now() - start) / 1000 / sent);
    socket.destroy();
  });
}

if (import.meta.main) ask(JSON.parse(readFileSync(process.argv[2], "utf8")));
