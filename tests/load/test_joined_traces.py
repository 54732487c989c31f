"""Traces of several processes in one file, as `cat` leaves them."""

import gzip

import pytest
from traces import gpu_trace, span, trace


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize("between", [b"", b"\r\n\xef\xbb\xbf"])
def test_joined_traces_open_as_their_files_would(xpview, pack, between):
    ranks = [gpu_trace(rank=rank) for rank in range(3)]
    for rank, data in enumerate(ranks):
        xpview.write(data, f"apart/{rank}.json")
    joined = b"".join(pack(data + between) for data in ranks)
    for report in ("kernels", "steps", "events"):
        assert xpview.report(report, joined) == xpview.report(report, "apart") != []


def test_what_is_joined_to_a_trace_and_is_none_is_named(xpview):
    first = trace(span("a", 0, 1))
    assert xpview.columns("events", first + b'{"loss": 1}', "name") == [("a",)]
    assert f"joined at byte {len(first)}" in xpview.errors
