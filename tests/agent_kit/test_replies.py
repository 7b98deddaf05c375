import email.utils
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent_kit.http import retry_after
from agent_kit.thinking import without_thinking


@pytest.mark.parametrize(
    ("reply", "text"),
    [
        ("<think>a</think>\n42", "42"),
        ("the template opened it</think> 42", "42"),
        ("<think>a</think>4<think>b</think>2", "42"),
        ("42 <think>never closed", "42"),
        ("<think>only thought", ""),
        ('{"quote": "</think> {}"}', '{"quote": "</think> {}"}'),
        ('<think>a</think>{"quote": "<think>"}', '{"quote": "<think>"}'),
    ],
)
def test_thinking_is_removed_but_a_quotation_in_json_stays(reply, text):
    assert without_thinking(reply) == text


@pytest.mark.parametrize(
    ("value", "seconds"), [(" 7 ", 7), ("0.5", 0.5), ("Thu, 01 Jan 2015 00:00:00 GMT", 0), ("-1", None), ("", None)]
)
def test_retry_after_reads_seconds_and_dates(value, seconds):
    assert retry_after({"retry-after": value}) == seconds


def test_retry_after_counts_to_a_future_date():
    assert 3000 < retry_after({"retry-after": email.utils.formatdate(time.time() + 3600, usegmt=True)}) <= 3600


@given(st.text() | st.from_regex(r"Thu, \d{1,3} Jan \d{1,30} \d\d:\d\d:\d\d [+-]\d{1,9}", fullmatch=True))
def test_retry_after_never_raises(value):
    assert (retry_after({"retry-after": value}) or 0) >= 0
