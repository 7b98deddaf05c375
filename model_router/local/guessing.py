"""Writing faster by guessing that a reply goes on as an earlier passage did.

Calls and answers mostly copy from the prompt, and a CPU reads four tokens at once in the time of two. Each token is
still picked from the model's own logits, so a guess only ever saves or wastes time.
"""

import llama_cpp
import numpy as np
from numpy.typing import NDArray

from model_router.wire import CompletionError

_GUESSED = 3
_SHORTEST_MATCH, _LONGEST_MATCH = 2, 8


class Writer:
    """Feeds a reply's tokens to the model, which has just read the prompt."""

    def __init__(self, llama: llama_cpp.Llama) -> None:
        self._llama = llama
        self._batch = llama_cpp.llama_batch_init(1 + _GUESSED, 0, 1)
        self._ahead: list[int] = []
        """Guesses that the model has read beyond the reply so far."""
        self._row = -1
        self._rewinds = not (
            llama_cpp.llama_model_is_recurrent(llama.model) or llama_cpp.llama_model_is_hybrid(llama.model)
        )

    def close(self) -> None:
        llama_cpp.llama_batch_free(self._batch)

    @property
    def logits(self) -> NDArray[np.float32]:
        """For the next token."""
        return np.ctypeslib.as_array(
            llama_cpp.llama_get_logits_ith(self._llama.ctx, self._row), (self._llama.n_vocab(),)
        )

    def add(self, token: int) -> None:
        llama, position = self._llama, self._llama.n_tokens
        llama.input_ids[position] = token
        if self._ahead[:1] == [token]:
            self._ahead, self._row = self._ahead[1:], self._row + 1
        else:
            room = llama.n_ctx() - position - 1 if self._rewinds else 0
            self._ahead, self._row = guess(llama.input_ids[: position + 1])[:room], 0
            self._read([token, *self._ahead], position)
        llama.n_tokens = position + 1

    def _read(self, tokens: list[int], position: int) -> None:
        batch, memory = self._batch, llama_cpp.llama_get_memory(self._llama.ctx)
        assert memory
        llama_cpp.llama_memory_seq_rm(memory, 0, position, -1)
        batch.n_tokens = len(tokens)
        for at, token in enumerate(tokens):
            batch.token[at], batch.pos[at], batch.logits[at] = token, position + at, True
            batch.n_seq_id[at], batch.seq_id[at][0] = 1, 0
        if status := llama_cpp.llama_decode(self._llama.ctx, batch):
            raise CompletionError(502, "engine_failed", f"llama.cpp could not go on (status {status}).")


def guess(tokens: NDArray[np.intc]) -> list[int]:
    """What followed the latest of the longest earlier matches for the end of `tokens`, if that is long enough."""
    ends, length = np.flatnonzero(tokens[:-_GUESSED] == tokens[-1]), 1
    while length < min(_LONGEST_MATCH, len(tokens)):
        longer = ends[(ends >= length) & (tokens[ends - length] == tokens[-1 - length])]
        if not len(longer):
            break
        ends, length = longer, length + 1
    return [int(token) for token in tokens[ends[-1] + 1 :][:_GUESSED]] if length >= _SHORTEST_MATCH else []
