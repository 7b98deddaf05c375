"""Writing one reply with llama-cpp-python's bindings."""

import codecs
import ctypes
from collections import abc
from contextlib import closing
from dataclasses import dataclass
from typing import Any, Literal

import jinja2
import llama_cpp
from llama_cpp.llama_chat_format import CHATML_CHAT_TEMPLATE, Jinja2ChatFormatter
from pydantic import BaseModel, Field

from agent_kit.errors import InputError, describe
from model_router.local.guessing import Writer
from model_router.local.hardware import cores
from model_router.local.model import LocalModel
from model_router.local.prompt_cache import PromptCache
from model_router.local.sampling import Sampler
from model_router.wire import CompletionError, Json

VERSION = f"llama-cpp-python {llama_cpp.__version__}"
_CPU_BATCH = 128
"""Tokens read between two chances to cancel."""


class _TextPart(BaseModel):
    text: str


class _Message(BaseModel):
    role: str
    content: str | list[_TextPart] | None = None

    def flattened(self) -> dict[str, str]:
        text = "".join(part.text for part in self.content) if isinstance(self.content, list) else self.content
        return {"role": self.role, "content": text or ""}


class _NamedSchema(BaseModel):
    definition: Json = Field({}, alias="schema")


class _Format(BaseModel):
    type: Literal["text", "json_object", "json_schema"] = "text"
    json_schema: _NamedSchema = _NamedSchema()


class ChatRequest(BaseModel):
    messages: list[_Message]
    response_format: _Format = _Format()
    max_tokens: int | None = Field(None, ge=1)
    max_completion_tokens: int | None = Field(None, ge=1)
    temperature: float = Field(1, ge=0, le=2)
    top_p: float = Field(0.95, ge=0, le=1)
    seed: int | None = Field(None, ge=0)
    stop: str | list[str] = []
    stream: bool = False


@dataclass
class Tally:
    """How a reply went, filled in as it is written."""

    prompt_tokens: int = 0
    cached_tokens: int = 0
    completion_tokens: int = 0
    finish_reason: str = "length"


def can_offload() -> bool:
    return bool(llama_cpp.llama_supports_gpu_offload())


class Generator:
    """A loaded model. It writes one reply at a time, and only one thread may use it."""

    def __init__(self, model: LocalModel, context: int, gpu_layers: int) -> None:
        self.model, self.context = model, context
        try:
            self._llama = llama = llama_cpp.Llama(
                str(model.path),
                n_ctx=context,
                n_batch=512 if gpu_layers else _CPU_BATCH,
                n_gpu_layers=gpu_layers,
                n_threads=cores(),
                n_threads_batch=cores(),
                flash_attn=gpu_layers > 0,
                verbose=False,
            )
        except ValueError:
            raise InputError(
                f"{VERSION} cannot load {model.path}. It may need a newer engine, or a lower LLM_CONTEXT_SIZE."
            ) from None
        self._vocabulary: Any = llama_cpp.llama_model_get_vocab(llama.model)
        self._cache = PromptCache(llama)
        end, start = (self._piece(token, special=True).decode() for token in (llama.token_eos(), llama.token_bos()))
        self._format = Jinja2ChatFormatter(
            llama.metadata.get("tokenizer.chat_template", CHATML_CHAT_TEMPLATE), end, start
        )

    def write(self, request: ChatRequest, tally: Tally) -> abc.Generator[str, None, None]:
        """The reply's text. It yields, if only an empty string, after each short step, so the caller can stop it."""
        llama, prompt = self._llama, self._tokenize(request)
        schema = None if request.response_format.type == "text" else request.response_format.json_schema.definition
        with closing(Sampler(self._vocabulary, schema, request.temperature, request.top_p, request.seed)) as sampler:
            tally.prompt_tokens, tally.cached_tokens = len(prompt), self._cache.rewind_for(prompt)
            for start in range(tally.cached_tokens, len(prompt), llama.n_batch):
                llama.eval(prompt[start : start + llama.n_batch])
                yield ""
            limit = min(request.max_completion_tokens or request.max_tokens or self.context, self.context - len(prompt))
            stops = [request.stop] if isinstance(request.stop, str) else request.stop
            yield from _until(list(filter(None, stops)), self._sample(sampler, limit, tally), tally)

    def _tokenize(self, request: ChatRequest) -> list[int]:
        messages: Any = [message.flattened() for message in request.messages]
        try:
            text = self._format(messages=messages).prompt
        except (ValueError, jinja2.TemplateError) as error:
            raise CompletionError(400, "invalid_request", f"The chat template refuses: {describe(error)}") from None
        too_long = len(text) > self.context * 32  # more than any tokens could hold, so not worth tokenizing
        prompt = [] if too_long else self._llama.tokenize(text.encode(), add_bos=False, special=True)
        if too_long or len(prompt) >= self.context:
            raise CompletionError(
                400, "context_length_exceeded", f"The prompt exceeds the context of {self.context} tokens."
            )
        if llama_cpp.llama_vocab_get_add_bos(self._vocabulary) and prompt[:1] != [self._llama.token_bos()]:
            prompt.insert(0, self._llama.token_bos())
        return prompt

    def _sample(self, sampler: Sampler, limit: int, tally: Tally) -> abc.Iterator[str]:
        decoder = codecs.getincrementaldecoder("utf-8")("replace")
        with closing(Writer(self._llama)) as writer:
            while tally.completion_tokens < limit:
                token = sampler.pick(writer.logits)
                tally.completion_tokens += 1
                if llama_cpp.llama_vocab_is_eog(self._vocabulary, token):
                    tally.finish_reason = "stop"
                    return
                yield decoder.decode(self._piece(token))
                if tally.completion_tokens < limit:
                    writer.add(token)

    def _piece(self, token: int, *, special: bool = False) -> bytes:
        buffer = ctypes.create_string_buffer(1024)
        size = (
            llama_cpp.llama_token_to_piece(self._vocabulary, token, buffer, len(buffer), 0, special)
            if token >= 0
            else 0
        )
        return buffer.raw[:size]


def _until(stops: list[str], pieces: abc.Iterator[str], tally: Tally) -> abc.Iterator[str]:
    """`pieces` up to the first stop string, holding back whatever could be the start of one."""
    held, reserve = "", max(map(len, stops), default=1) - 1
    for piece in pieces:
        held += piece
        if found := [held.index(stop) for stop in stops if stop in held]:
            tally.finish_reason, held = "stop", held[: min(found)]
            break
        safe = max(0, len(held) - reserve)
        yield held[:safe]
        held = held[safe:]
    yield held
