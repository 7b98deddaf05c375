"""Inspect AI on the speed benchmark's suite. `speed.py` runs it with Inspect's interpreter: SUITE LOGS CONCURRENCY."""

import json
import sys
from pathlib import Path

from inspect_ai import Task, eval
from inspect_ai.dataset import Sample
from inspect_ai.model import ChatMessage, ModelOutput, ModelUsage, get_model
from inspect_ai.scorer import includes
from inspect_ai.solver import generate


def main(suite: str, logs: str, concurrency: int) -> None:
    rows = [json.loads(line) for line in Path(suite).read_text().splitlines()]
    replies = {row["question"]: row["reply"] for row in rows}

    def reply(messages: list[ChatMessage], *_: object) -> ModelOutput:
        output = ModelOutput.from_content("mockllm", replies[messages[-1].text])
        output.usage = ModelUsage(input_tokens=1, output_tokens=1, total_tokens=2)  # or it would count tokens
        return output

    samples = [Sample(input=row["question"], target=row["answer"]) for row in rows]
    task = Task(dataset=samples, solver=generate(), scorer=includes())
    model = get_model("mockllm/model", custom_outputs=reply)
    (log,) = eval(task, model=model, log_dir=logs, display="none", max_connections=concurrency, max_samples=concurrency)
    assert log.status == "success" and log.results, log.error
    print(
        json.dumps(
            {"attempts": log.results.completed_samples, "accuracy": log.results.scores[0].metrics["accuracy"].value}
        )
    )


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], int(sys.argv[3]))
