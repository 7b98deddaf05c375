import os
import subprocess
import sys
from importlib.util import find_spec

import numpy as np
import pytest

from agent_kit.embedder import DEFAULT_MODEL, load_embedder
from agent_kit.errors import InputError
from agent_kit.paths import ROOT


def test_texts_of_like_meaning_are_near():
    vectors = load_embedder().embed(["Sales rose last year.", "Annual revenue grew.", "The cat is asleep."])
    assert np.linalg.norm(vectors, axis=1) == pytest.approx(1, abs=1e-5)
    assert vectors[0] @ vectors[1] > vectors[0] @ vectors[2] + 0.3


def test_any_number_and_length_of_texts_is_embedded():
    assert load_embedder().embed([]).shape == (0, 384)
    assert np.isfinite(load_embedder().embed(["", "word " * 50_000])).all()


def test_each_name_of_the_default_model_loads_it_once():
    assert load_embedder("all-MiniLM-L6-v2") is load_embedder()
    assert load_embedder().name == DEFAULT_MODEL


@pytest.mark.skipif(find_spec("sentence_transformers") is not None, reason="the gpu extra is installed")
def test_another_model_needs_the_gpu_extra():
    with pytest.raises(InputError, match="pip install sentence-transformers"):
        load_embedder("intfloat/e5-small-v2")


def test_a_cached_model_needs_no_hub():
    load_embedder()
    code = "from agent_kit.embedder import load_embedder; load_embedder().embed(['text'])"
    subprocess.run([sys.executable, "-c", code], cwd=ROOT, env=os.environ | {"HF_HUB_OFFLINE": "1"}, check=True)
