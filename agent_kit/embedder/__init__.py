"""Texts as unit vectors: on onnxruntime, or on sentence-transformers where the `gpu` extra is installed."""

import functools
import logging
import threading
from collections.abc import Sequence
from importlib.util import find_spec
from typing import TYPE_CHECKING, Protocol

from agent_kit.errors import InputError, TieoutError

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

DEFAULT_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
_DEFAULT_NAMES = (None, DEFAULT_MODEL, "all-MiniLM-L6-v2", "Xenova/all-MiniLM-L6-v2")
_loading = threading.Lock()


class Embedder(Protocol):
    name: str

    def embed(self, texts: Sequence[str]) -> "NDArray[np.float32]":
        """One unit vector a text. It blocks, so call it off the event loop."""


class Reranker(Protocol):
    name: str

    def score(self, query: str, texts: Sequence[str]) -> list[float]:
        """How well each text answers the query; higher is better."""


def load_embedder(model: str | None = None) -> Embedder:
    """The embedder that `EMBEDDING_MODEL` names, loaded once. Raises ServiceError if it cannot be fetched."""
    with _loading:
        return _embedder(DEFAULT_MODEL if model in _DEFAULT_NAMES else model)


@functools.cache
def embedder_or_warning(model: str | None, consequence: str) -> Embedder | None:
    """None for `none` and for a model that cannot be loaded. That is logged once, and is not tried again."""
    cause = "EMBEDDING_MODEL is none."
    try:
        if model != "none":
            return load_embedder(model)
    except TieoutError as error:
        cause = str(error)
    logging.getLogger(__name__).warning("%s %s", consequence, cause)
    return None


def load_reranker() -> Reranker | None:
    """The reranker of the `gpu` extra, loaded once; None without that extra."""
    with _loading:
        return _reranker()


@functools.cache
def _embedder(model: str) -> Embedder:
    if find_spec("sentence_transformers"):
        from agent_kit.embedder.gpu import TransformerEmbedder

        return TransformerEmbedder(model)
    if model != DEFAULT_MODEL:
        raise InputError(f"EMBEDDING_MODEL={model} needs the gpu extra: pip install sentence-transformers.")
    from agent_kit.embedder.onnx import OnnxEmbedder

    return OnnxEmbedder()


@functools.cache
def _reranker() -> Reranker | None:
    if not find_spec("sentence_transformers"):
        return None
    from agent_kit.embedder.gpu import CrossEncoderReranker

    return CrossEncoderReranker()
