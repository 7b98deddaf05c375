"""The model calls made for one question, and the record of every step."""

import asyncio
import time
from collections.abc import Callable
from typing import Any

from agent_kit.model_client import Completion, Message, ModelClient, ModelError
from agent_kit.steps import ModelCalled, Noted, Step

_PAUSES = (0.5, 2.0)
"""Seconds before each further try. The router has retried its back end by then."""
_PASSING = (None, 429, 502, 503, 504)


class Journal:
    def __init__(self, model: ModelClient, question: str, on_step: Callable[[Step], None] | None) -> None:
        self.steps: list[Step] = []
        self._model = model
        self._question = question
        self._on_step = on_step

    def record(self, step: Step) -> None:
        self.steps.append(step)
        if self._on_step:
            self._on_step(step)

    def note(self, text: str) -> None:
        self.record(Noted(text=text))

    async def complete(self, purpose: str, messages: list[Message], **options: Any) -> Completion:
        """Routed by the question alone, unless `options` has `route_by`."""
        started = time.monotonic()
        completion = await self._patiently(messages, {"route_by": self._question, **options})
        served = completion.model_dump(include={"model", "decision", "fallback_from", "input_tokens", "output_tokens"})
        self.record(ModelCalled(purpose=purpose, seconds=round(time.monotonic() - started, 3), **served))
        return completion

    async def _patiently(self, messages: list[Message], options: dict[str, Any]) -> Completion:
        for pause in _PAUSES:
            try:
                return await self._model.complete(messages, **options)
            except ModelError as error:
                if error.status not in _PASSING:
                    raise
                self.note(f"{error} Trying again in {pause:g} s.")
            await asyncio.sleep(pause)
        return await self._model.complete(messages, **options)
