"""An answer given as data."""

import pytest
from a2a.helpers import new_data_part, new_text_part
from a2a.types import Artifact

from green_agent.participants.a2a_client import Exchange
from green_agent.participants.answers import answer_in_exchange


@pytest.mark.parametrize(
    ("parts", "answer"),
    [
        ([new_data_part({"answer": 391.0, "scale": "billion", "unit": "USD"})], "391 billion USD"),
        ([new_text_part('{"answer": "46.2", "unit": "%"}')], "46.2 %"),
        ([new_data_part({"answer": "$391 billion", "unit": "USD"})], "$391 billion"),
        ([new_text_part("Some $391 billion."), new_data_part({"answer": 391, "unit": "USD"})], "Some $391 billion."),
    ],
)
def test_a_number_keeps_its_unit(parts, answer):
    assert answer_in_exchange(Exchange(artifacts={"1": Artifact(parts=parts)})) == answer
