"""Processes that share the SEC's rate without talking to one another."""

import heapq
from collections import Counter

from hypothesis import given
from hypothesis import strategies as st

from tools.sec.limiter import Share


@given(among=st.integers(2, 100), start=st.floats(1e9, 2e9), lag=st.floats(0.0001, 0.1))
def test_eager_processes_together_keep_the_rate_and_each_gets_its_part(among, start, lag):
    shares, turns = [Share(place, among) for place in range(among)], []
    waking = [(start, place) for place in range(among)]
    while waking[0][0] < start + 30:
        now, place = heapq.heappop(waking)
        if not (wait := shares[place].delay(now)):
            turns.append((now, place))
        heapq.heappush(waking, (now + wait + lag, place))

    assert all(later - earlier > 1 for (earlier, _), (later, _) in zip(turns, turns[10:], strict=False))
    counts = Counter(place for _, place in turns)
    assert all(abs(counts[place] - 240 / among) <= 1 for place in range(among))


def test_a_process_that_is_alone_never_waits():
    share = Share()
    assert [share.delay(5.0), share.delay(5.0)] == [0, 0]
