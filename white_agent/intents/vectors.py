"""The shipped examples and their embeddings, which are stored so that white need not compute them as it starts.

After changing an example, run `scripts/fit_classifiers.py`. Until then it is embedded at every start.
"""

import zlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from agent_kit.embedder import Embedder
from white_agent.intents.entities import anonymous

_FOLDER = Path(__file__).with_name("examples")
_STORE = _FOLDER / "vectors.npz"


def shipped_examples() -> dict[str, list[str]]:
    return {path.stem: path.read_text(encoding="utf-8").splitlines() for path in sorted(_FOLDER.glob("*.txt"))}


def vectors_of(texts: Sequence[str], embedder: Embedder) -> NDArray[np.float32]:
    with np.load(_STORE) as store:
        stored = dict(zip(store["keys"].tolist(), store["vectors"], strict=True))
    rows = [stored[key] if (key := _key(text)) in stored else embedder.embed([text])[0] for text in texts]
    return np.array(rows, dtype=np.float32)


def store(embedder: Embedder) -> None:
    texts = [anonymous(text) for examples in shipped_examples().values() for text in examples]
    np.savez_compressed(_STORE, keys=list(map(_key, texts)), vectors=embedder.embed(texts).astype(np.float16))


def _key(text: str) -> int:
    return zlib.crc32(text.encode(errors="replace"))
