"""Keeps the work done on earlier prompts, so that conversations can take turns on one llama.cpp context."""

import ctypes
from dataclasses import dataclass

import llama_cpp
import psutil

_WORTHWHILE_TOKENS = 32
"""Reading fewer tokens again is cheaper than copying a state."""
_COSTLY_TOKENS = 128
"""Losing this many is worth a copy, however long the start that stays."""
_MAX_BYTES = 4 * 2**30


@dataclass(eq=False)
class _Saved:
    tokens: list[int]
    state: ctypes.Array[ctypes.c_uint8]


class PromptCache:
    def __init__(self, llama: llama_cpp.Llama) -> None:
        self._llama = llama
        self._saved: list[_Saved] = []
        self._room = min(_MAX_BYTES, psutil.virtual_memory().available // 4)

    def rewind_for(self, prompt: list[int]) -> int:
        """Leave the context holding the longest known start of `prompt`, and return its length."""
        llama = self._llama
        memory = llama_cpp.llama_get_memory(llama.ctx)
        assert memory
        llama_cpp.llama_memory_seq_rm(memory, 0, llama.n_tokens, -1)  # guesses that the last reply did not use
        wanted = prompt[:-1]  # the last token is always read, because that yields the next one's logits
        live: list[int] = llama.input_ids[: llama.n_tokens].tolist()
        kept = _shared(live, wanted)
        best = max(self._saved, key=lambda saved: _shared(saved.tokens, wanted), default=None)
        if best and _shared(best.tokens, wanted) < kept + _WORTHWHILE_TOKENS:
            best = None
        if best:
            self._saved.remove(best)
            self._saved.append(best)
        if len(live) - kept >= max(_WORTHWHILE_TOKENS, min(kept, _COSTLY_TOKENS)):
            self._save(live)
        if best:
            restored = llama_cpp.llama_state_seq_set_data(llama.ctx, best.state, len(best.state), 0)
            llama.input_ids[: len(best.tokens)] = best.tokens
            kept = _shared(best.tokens, wanted) if restored else 0
        if not llama_cpp.llama_memory_seq_rm(memory, 0, kept, -1):  # a recurrent model cannot rewind
            llama_cpp.llama_memory_clear(memory, True)
            kept = 0
        llama.n_tokens = kept
        return kept

    def _save(self, tokens: list[int]) -> None:
        size = llama_cpp.llama_state_seq_get_size(self._llama.ctx, 0)
        if size > self._room:
            return
        self._saved = [
            old for old in self._saved if len(old.tokens) - _shared(old.tokens, tokens) >= _WORTHWHILE_TOKENS
        ]
        while size + sum(len(old.state) for old in self._saved) > self._room:
            del self._saved[0]
        state = (ctypes.c_uint8 * size)()
        llama_cpp.llama_state_seq_get_data(self._llama.ctx, state, size, 0)
        self._saved.append(_Saved(tokens, state))


def _shared(first: list[int], second: list[int]) -> int:
    return next(
        (at for at, (a, b) in enumerate(zip(first, second, strict=False)) if a != b), min(len(first), len(second))
    )
