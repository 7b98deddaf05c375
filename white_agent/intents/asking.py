"""Asking the model for an intent, when the embeddings are unsure."""

import asyncio
import logging
from collections.abc import Awaitable, Callable

from pydantic import BaseModel

from agent_kit.errors import describe
from agent_kit.model_client import Completion
from agent_kit.templates import render_prompt
from white_agent.schemas import closed_object

Complete = Callable[..., Awaitable[Completion]]

PATIENCE_SECONDS = 30


class _Choice(BaseModel):
    intent: str


async def ask(complete: Complete, query: str, earlier: str, choices: dict[str, str]) -> str | None:
    """`choices` describes each intent. None if the model fails or is slow."""
    prompt = render_prompt("white_agent.intents", "classify", query=query, earlier=earlier, choices=choices)
    schema = closed_object(intent={"type": "string", "enum": list(choices)})
    try:
        async with asyncio.timeout(PATIENCE_SECONDS):
            completion = await complete("classify", [{"role": "user", "content": prompt}], schema=schema)
        return _Choice.model_validate_json(completion.text).intent
    except Exception as error:  # whatever went wrong, the question is still answered
        logging.getLogger(__name__).info("The model gave no intent: %s", describe(error))
        return None
