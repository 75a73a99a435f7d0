// A scripted Ollama that answers after a set delay, and keeps its own account of what it was asked.

import assert from "node:assert/strict";
import { hash } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { MODELS, answer, caseOf } from "./work.js";

/**
 * @typedef {{role: string, content: string}} Message
 * @typedef {{model: string, messages?: Message[], stream?: boolean, keep_alive?: number | string,
 *   format?: {properties: Record<string, {enum?: unknown[]}>}}} Body
 */

export class Scripted {
  url = "";
  delayMs = 0;
  /** @type {import("./work.js").Model} */
  model = MODELS.good;
  /** One for each request that asked a case, from its arrival until its answer is handed over. */
  served = /** @type {{index: number, milliseconds: number}[]} */ ([]);
  mostInFlight = 0;

  #work;
  #tags;
  #inFlight = 0;
  #loaded = "";
  /** What came before the case in each request. It outlives `served`, and so spans the tools. */
  #prompts = new Set();
  #http = createServer({ keepAliveTimeout: 60_000 }, (request, response) => this.#receive(request, response));

  /** @param {import("./work.js").Work} work @param {string[]} models */
  constructor(work, models) {
    this.#work = work;
    this.#tags = models.map((name) => ({ name: `${name}:latest`, digest: hash("sha256", name), size: 1000 }));
  }

  /** @param {import("./work.js").Work} work */
  static async start(work, models = ["scripted"]) {
    const server = new Scripted(work, models);
    await once(server.#http.listen(0, "127.0.0.1"), "listening");
    const { port } = /** @type {import("node:net").AddressInfo} */ (server.#http.address());
    server.url = `http://127.0.0.1:${port}`;
    return server;
  }

  [Symbol.dispose]() {
    this.#http.close().closeAllConnections();
  }

  reset() {
    this.served = [];
    this.mostInFlight = 0;
  }

  /** @param {string} tool */
  assertEachCaseAskedOnce(tool) {
    const cases = this.#work.cases.length;
    assert.equal(this.served.length, cases, `${tool} sent ${this.served.length} requests for ${cases} cases`);
    assert.equal(new Set(this.served.map(({ index }) => index)).size, cases, `${tool} left out a case`);
    assert.equal(this.#prompts.size, 1, `${tool} sent other messages than the rest`);
  }

  /**
   * @param {import("node:http").IncomingMessage} request
   * @param {import("node:http").ServerResponse} response
   */
  #receive(request, response) {
    const arrived = performance.now();
    const chunks = /** @type {Buffer[]} */ ([]);
    request.on("data", (chunk) => chunks.push(chunk));
    request.on("end", async () => {
      /** @type {Body} */
      const body = JSON.parse(Buffer.concat(chunks).toString() || "{}");
      const { messages = [] } = body;
      const index = caseOf(messages.at(-1)?.content ?? "");
      response.setHeader("content-type", "application/json");
      if (index === undefined) return response.end(this.#housekeeping(request.url, body));

      this.#prompts.add(
        messages
          .slice(0, -1)
          .map(({ role, content }) => role + content)
          .join(),
      );
      const text = encode(request.url, body, answer(this.#work, index, this.model));
      this.mostInFlight = Math.max(this.mostInFlight, ++this.#inFlight);
      if (this.delayMs > 0) await sleep(this.delayMs);
      this.#inFlight -= 1;
      this.served.push({ index, milliseconds: performance.now() - arrived });
      response.end(text);
    });
  }

  /**
   * Everything but a case: questions about the stack, loads, warm-ups.
   * @param {string | undefined} path
   * @param {Body} body
   */
  #housekeeping(path, body) {
    switch (path) {
      case "/api/version":
        return JSON.stringify({ version: "0.24.0" });
      case "/api/tags":
        return JSON.stringify({ models: this.#tags });
      case "/api/ps":
        return JSON.stringify({
          models: this.#tags.filter(({ name }) => name.split(":")[0] === this.#loaded),
        });
      case "/api/show":
        return JSON.stringify({
          modelfile: `FROM /scripted/sha256-${hash("sha256", body.model.split(":")[0])}`,
          details: { quantization_level: "Q8_0" },
          model_info: { "general.architecture": "llama", "llama.context_length": 1 << 20 },
        });
      default: {
        this.#loaded = body.keep_alive === 0 ? "" : body.model.split(":")[0];
        const allowed = Object.entries(body.format?.properties ?? {}).map(([name, schema]) => [
          name,
          schema.enum?.[0],
        ]);
        return encode(path, body, JSON.stringify(Object.fromEntries(allowed)));
      }
    }
  }
}

/**
 * A stream has a line for every four characters, as if they were tokens.
 * @param {string | undefined} path
 * @param {Body} body
 * @param {string} content
 */
function encode(path, { model, stream }, content) {
  const message = { role: "assistant", content };
  if (path === "/v1/chat/completions") {
    const choices = [{ index: 0, message, finish_reason: "stop" }];
    const usage = { prompt_tokens: 200, completion_tokens: 50, total_tokens: 250 };
    return JSON.stringify({ id: "scripted", object: "chat.completion", created: 0, model, choices, usage });
  }
  const end = { model, done: true, done_reason: "stop", prompt_eval_count: 200, eval_count: 50 };
  if (stream === false) return JSON.stringify({ ...end, message });
  const tokens = content.match(/.{1,4}/gs) ?? [];
  const lines = tokens.map(
    (token) => `{"message":{"role":"assistant","content":${JSON.stringify(token)}},"done":false}\n`,
  );
  return `${lines.join("")}${JSON.stringify(end)}\n`;
}
