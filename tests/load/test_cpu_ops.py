"""An op on the CPU is read by comparison with its last run. The cursor is the oracle."""

import pytest
from profiles import Plane, field, space

USUAL = {"hlo_module": "jit_f", "program_id": 7, "device_ordinal": 0, "_pt": 0}
ODD_RUNS = {
    "another program": ({"hlo_module": "jit_g", "program_id": 8}, {}, 5),
    "a longer run id": ({"run_id": 2**40}, {}, 5),
    "a link as text": ({"_p": "900"}, {"_c": "900"}, 5),
    "a cost of its own": ({"flops": 9}, {}, 5),
    "a late end": ({}, {}, 13),
    "another op's end": ({"_p": 900}, {"_c": 901}, 5),
    "an end of another type": ({"_p": 900}, {"_c": 900, "_ct": 1}, 5),
    "an end with a link of its own": ({}, {"_p": 900}, 5),
    "many stats": ({"note": "x" * 60}, {}, 5),
}


def capture(odd, suffix):
    """Every tenth run is odd. Only the cursor reads an event whose suffix is an unknown field."""
    host, events = Plane("/host:CPU", peak_teraflops_per_second=1.0), []
    for run in range(200, 230):
        for place, name in enumerate("abc"):
            op_stats, end_stats, end_at = odd if run % 10 == 5 and name == "b" else ({}, {}, 5)
            at, link = run * 45 + place * 15, run * 3 + place + 1000
            op = USUAL | {"hlo_op": name, "run_id": run, "_p": link} | op_stats
            events.append(host.event(name, at, 10 + run % 3, **op))
            end = {"_ct": 0, "_c": link} | end_stats
            events.append(host.event(f"end: {name}", at + end_at, 1, **end))
    host.line("worker", [event + suffix for event in events])
    return space(host.line("pool", [host.event("end: b", 20_000, 1, _ct=0, _c=900)]))


@pytest.mark.parametrize("odd", ODD_RUNS)
def test_an_odd_run_among_usual_ones_is_read_as_it_is(xpview, odd):
    def results(suffix):
        path = xpview.write(capture(ODD_RUNS[odd], suffix))
        reports = {name: xpview.report(name, path) for name in ("events", "ops", "stats", "tracks")}
        return reports | {"flows": xpview.run("export", "chrome", path, "-o", "-")}

    compared = results(b"")
    assert compared == results(field(15, 1))
    assert sum(op["occurrences"] for op in compared["ops"]) == 90
