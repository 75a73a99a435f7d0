"""The benchmark's job as an Inspect AI task, which has to be Python: `run JOB`, or `latency LOG`."""

import json
import statistics
import sys
from pathlib import Path

import inspect_ai
from inspect_ai.dataset import Sample
from inspect_ai.log import read_eval_log
from inspect_ai.model import ChatMessage, ChatMessageSystem, ChatMessageUser
from inspect_ai.scorer import Score, Scorer, Target, accuracy, scorer
from inspect_ai.solver import TaskState
from jsonschema import Draft202012Validator


@scorer(metrics=[accuracy()])
def fits_and_equals(schema: dict[str, object]) -> Scorer:
    validator = Draft202012Validator(schema)

    async def score(state: TaskState, target: Target) -> Score:
        try:
            answer = json.loads(state.output.completion)
        except ValueError:
            return Score(value=0)
        return Score(value=int(validator.is_valid(answer) and answer == json.loads(target.text)))

    return score


def run(job_file: str) -> None:
    job = json.loads(Path(job_file).read_text())
    [system], [model] = job["opening"], job["models"]

    def messages(text: str) -> list[ChatMessage]:
        return [ChatMessageSystem(content=system["content"]), ChatMessageUser(content=text)]

    samples = [
        Sample(id=case["id"], input=messages(case["input"]), target=json.dumps(case["expected"]))
        for case in job["work"]["cases"]
    ]
    [log] = inspect_ai.eval(
        inspect_ai.Task(dataset=samples, scorer=fits_and_equals(job["work"]["schema"])),
        model=f"ollama/{model}",
        model_base_url=f"{job['url']}/v1",
        max_connections=job["inFlight"],
        temperature=job["sampling"]["temperature"],
        max_tokens=job["sampling"]["maxTokens"],
        cache=False,
        display="none",
        log_realtime=False,
        log_model_api=False,
        log_buffer=1000,
        ctl_server=False,
    )
    if log.results is None:
        sys.exit(f"the evaluation failed: {log.error}")
    passed = round(log.results.scores[0].metrics["accuracy"].value * len(samples))
    print(json.dumps({"passed": passed, "log": log.location}))


def latency(log_file: str) -> None:
    times = [sample.output.time for sample in read_eval_log(log_file).samples or []]
    print(1000 * statistics.median(time for time in times if time is not None))


if __name__ == "__main__":
    {"run": run, "latency": latency}[sys.argv[1]](sys.argv[2])
