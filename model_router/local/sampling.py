"""Picking the next token, under a JSON schema if there is one."""

import ctypes
import json
from typing import Any

import llama_cpp
import numpy as np
from llama_cpp.llama_grammar import JSON_GBNF, json_schema_to_gbnf
from numpy.typing import NDArray

from agent_kit.errors import describe
from model_router.wire import CompletionError, Json

_CANDIDATE = np.dtype([("id", np.int32), ("logit", np.float32), ("p", np.float32)])
_TOP_K = 40


class Sampler:
    def __init__(
        self, vocabulary: Any, schema: Json | None, temperature: float, top_p: float, seed: int | None
    ) -> None:
        self._temperature, self._top_p, self._random = temperature, top_p, np.random.default_rng(seed)
        self._grammar = None if schema is None else _grammar(vocabulary, schema)

    def close(self) -> None:
        if self._grammar:
            llama_cpp.llama_sampler_free(self._grammar)

    def pick(self, logits: NDArray[np.float32]) -> int:
        """Checking the whole vocabulary against a grammar is slow, so that waits until a free choice breaks it."""
        token = self._draw(logits)
        if self._grammar:
            if np.isinf(self._constrain(np.array([token]), logits)[0]):
                allowed = self._constrain(np.arange(len(logits)), logits)
                if np.isinf(allowed).all():
                    raise CompletionError(400, "invalid_schema", "No reply can satisfy the JSON schema.")
                token = self._draw(allowed)
            llama_cpp.llama_sampler_accept(self._grammar, token)
        return token

    def _draw(self, logits: NDArray[np.float32]) -> int:
        if self._temperature < 1e-6:
            return int(logits.argmax())
        top = np.argpartition(-logits, _TOP_K)[:_TOP_K]
        top = top[np.argsort(-logits[top])]
        weights = np.exp((logits[top].astype(np.float64) - logits[top[0]]) / self._temperature)
        weights[np.searchsorted(weights.cumsum(), self._top_p * weights.sum()) + 1 :] = 0
        return int(self._random.choice(top, p=weights / weights.sum()))

    def _constrain(self, tokens: NDArray[Any], logits: NDArray[np.float32]) -> NDArray[np.float32]:
        """The logits of `tokens`, with minus infinity for those that the grammar forbids."""
        candidates = np.zeros(len(tokens), _CANDIDATE)
        candidates["id"], candidates["logit"] = tokens, logits[tokens]
        data = candidates.ctypes.data_as(llama_cpp.llama_token_data_p)
        array: Any = ctypes.byref(llama_cpp.llama_token_data_array(data, len(tokens), -1, False))
        assert self._grammar
        llama_cpp.llama_sampler_apply(self._grammar, array)
        return candidates["logit"]


def _grammar(vocabulary: Any, schema: Json) -> Any:
    try:
        rules = json_schema_to_gbnf(json.dumps(schema)) if schema else JSON_GBNF
    except Exception as error:  # the converter reports a bad schema with whatever exception it runs into
        raise CompletionError(400, "invalid_schema", f"The JSON schema is not supported: {describe(error)}") from None
    if not (grammar := llama_cpp.llama_sampler_init_grammar(vocabulary, rules.encode(), b"root")):
        raise CompletionError(400, "invalid_schema", "The JSON schema does not compile to a grammar.")
    return grammar
