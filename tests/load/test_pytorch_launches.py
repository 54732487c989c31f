"""From a kernel to its operator: odd launches, merged ranks, and devices that we do not know."""

import json

import pytest
from profiles import US
from traces import gpu_trace, span, trace

WORK = (("aten::mm", 50), ("aten::relu", 10))


def job(work=WORK, pid=9, device=0, category="kernel", **launch):
    """One step, in which each operator launches a kernel."""
    events = [span("ProfilerStep#1", 100, 400, cat="user_annotation", pid=pid)]
    for n, (operator, length) in enumerate(work):
        at, named = 110 + 20 * n, {"External id": 70 + n}
        link = named | {"correlation": n + 1}
        call = span(
            "launch", at + launch.get("after", 5), 4, cat="cuda_runtime", pid=pid, args=link
        )
        events += [
            span(operator, at, 18, cat="cpu_op", pid=pid, args=named),
            call | launch,
            span(f"k{n}", 200 + 60 * n, length, cat=category, pid=device, tid=7, args=link),
        ]
    return events


def label(pid, text):
    return {"ph": "M", "name": "process_labels", "pid": pid, "tid": 0, "args": {"labels": text}}


def op_times(xpview, events, *options):
    rows = xpview.columns("ops", trace(*events), "name self_ps", *options)
    return {name: time / US for name, time in rows}


@pytest.mark.parametrize(
    "launch",
    [{"tid": 777}, {"after": -3}, {"after": 19}, {"cat": "acme_runtime"}, {"cat": "xpu_driver"}],
    ids=["other-tid", "early", "late", "any-runtime", "any-driver"],
)
def test_a_launch_belongs_to_the_operator_that_it_names(xpview, launch):
    assert op_times(xpview, job(**launch)) == dict(WORK)


def test_an_external_id_that_repeats_the_correlation_names_nothing(xpview):
    events = job()
    for n, (operator, launch) in enumerate(zip(events[1::3], events[2::3], strict=True)):
        operator["args"], launch["args"]["External id"] = {"External id": 2 - n}, n + 1
    assert op_times(xpview, events) == dict(WORK)


def test_ranks_that_sglang_merged_open_as_their_files_would(xpview):
    ranks = [gpu_trace(rank=0), gpu_trace(rank=1, operator="aten::bmm")]
    merged = json.loads(ranks[0]) | {"traceEvents": []}
    for rank, data in enumerate(ranks):
        xpview.write(data, f"apart/{rank}.json")
        for event in json.loads(data)["traceEvents"]:
            merged["traceEvents"].append(event | {"pid": f"[TP{rank:02}] {event['pid']}"})
    for report in ("ops", "steps", "events", "collectives"):
        rows = xpview.report(report, "apart")
        assert xpview.report(report, json.dumps(merged).encode()) == rows != []


def test_merged_processes_are_hosts_if_their_own_correlations_tie_their_devices(xpview):
    first, second = job([*WORK, ("aten::add", 1)]), job(WORK[::-1] * 2, pid=8, device=1)
    del second[7:10]
    second += [dict(first[2], pid=8, ts=400, args={"correlation": 9})]
    assert op_times(xpview, first + second, "--host", "process 9") == dict(WORK) | {"aten::add": 1}
    assert op_times(xpview, first + second, "--host", "process 8") == {
        "aten::mm": 100,
        "aten::relu": 10,
    }


def test_a_kernel_that_several_processes_may_have_launched_is_an_op_of_its_own(xpview):
    assert op_times(xpview, job() + job(WORK[::-1], pid=8, device=1)) == {"k0": 60, "k1": 60}
    assert "several processes" in xpview.errors


def test_a_devices_counters_and_unknown_events_are_not_the_hosts(xpview):
    counter = {"ph": "C", "cat": "mtia_counters", "name": "hbm", "pid": 2, "ts": 150}
    data = trace(*job(device=1), counter | {"args": {"read": 1}}, span("new", 200, 5, cat="new"))
    assert xpview.columns("counters", data, "process") == [("/device:GPU:2",)]
    assert xpview.columns("events", data, "process", "--filter", "^new$") == [("/device:GPU:1",)]
    assert xpview.errors == ""


@pytest.mark.parametrize("sign", ["label", "correlation", "flow"])
def test_a_device_that_we_do_not_know_has_a_timeline_and_a_warning(xpview, sign):
    events = job(device=3, category="acme_task")
    for task in events[3::3] if sign != "correlation" else []:
        task["args"] = {}
    events += [label(3, "ACME 3")] * (sign == "label")
    flow = {"cat": "to_acme", "id": 1, "bp": "e"}
    events += [events[1] | flow | {"ph": "s"}, events[3] | flow | {"ph": "f"}] * (sign == "flow")
    assert xpview.columns("events", trace(*events), "process", "--filter", "^k0$") == [
        ("ACME 3" if sign == "label" else "Device 3",)
    ]
    assert "does not know" in xpview.errors


@pytest.mark.parametrize("summarised", [False, True])
def test_the_steps_of_a_device_that_we_do_not_know_have_times_and_no_parts(xpview, summarised):
    path = xpview.write(trace(*job(device=3, category="acme_task")), "a.json")
    if summarised:
        xpview.run("export", "summary", "-o", "a.summary", path)
        path = "a.summary"
    keys = "duration_ps compute_ps host_ps other_ps to_device_count"
    assert xpview.columns("steps", path, keys) == [(400 * US, None, None, None, None)]
    figures = dict(xpview.columns("overview", path, "key amount"))
    assert (figures["step_mean_ps"], figures["host_share"]) == (400 * US, None)
    assert xpview.report("findings", path) == []
    assert xpview.columns("input", path, "step_ps verdict") == [(None, None)]
    assert "idle time" not in xpview.run("diff", path, path)
    assert xpview.columns("steps", path, "device") == [("unknown",)]


def test_the_viewer_says_that_such_a_steps_parts_are_unknown(terminal):
    terminal.open(
        trace(*job(device=3, category="acme_task")), pane=None, ready="Goes to     unknown"
    )


def test_a_label_alone_makes_no_device(xpview):
    events = [*job()[:2], label(9, "CPU"), label(0, "GPU 0"), label(5, "CPU")]
    events.append(span("helper", 100, 9, pid=5))
    events += [label(6, "NPU"), {"ph": "C", "name": "MHz", "pid": 6, "ts": 100, "args": {"": 9}}]
    assert op_times(xpview, events) == {"aten::mm": 18}
    assert xpview.errors == ""
