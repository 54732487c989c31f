"""The overview's lines agree with each other, or say what they cover."""

from profiles import MS, US
from test_advice import first_finding, small_ops, torch_steps
from traces import Launcher, span


def figures(xpview, data, *arguments):
    return {row["key"]: row for row in xpview.report("overview", data, *arguments)}


def one_gemm(rank, at):
    rank.run(at + 1, at + 10, 4000)


def test_figures_of_more_than_the_steps_say_so(xpview):
    data = torch_steps(one_gemm)
    assert {figures(xpview, data)[key]["item"] for key in ("duty_share", "op_ps")} == {
        "Whole trace"
    }
    assert figures(xpview, data, "--filter", "gemm")["op_ps"]["item"] == "Whole scope"


def test_a_device_that_runs_no_step_does_not_dilute_the_classes(xpview):
    rank = Launcher()
    rank.events.append(span("gemm", 10**6 - 5000, 100, cat="kernel", pid=2, tid=7))
    for number in range(4):
        rank.mark(f"ProfilerStep#{number}", number * 10_000, 10_000)
        one_gemm(rank, number * 10_000)
    assert len(set(xpview.columns("steps", rank.trace(), "device"))) == 1
    assert "4.00 ms a step" in figures(xpview, rank.trace())["matmul_class_share"]["value"]


def test_the_average_device_is_shown_where_the_slowest_differs(xpview):
    for number, length in enumerate((10_000, 6000)):
        rank = Launcher()
        rank.mark("ProfilerStep#0", 0, length)
        one_gemm(rank, 0)
        xpview.write(rank.trace(distributedInfo={"rank": number}), f"run/{number}.pt.trace.json")
    both = figures(xpview, "run")
    assert (both["step_mean_ps"]["amount"], both["step_device_mean_ps"]["amount"]) == (
        10 * MS,
        8 * MS,
    )
    assert "step_device_mean_ps" not in figures(xpview, "run/0.pt.trace.json")


def test_a_job_that_replays_graphs_is_not_told_to_use_them(xpview):
    def each(rank, at):
        small_ops(rank, at)
        rank.mark("cudaGraphLaunch", at + 85, 2, "cuda_runtime")

    kind, _, text = first_finding(xpview, torch_steps(each))
    assert kind == "dispatch" and "graphs are in use already" in text


def test_a_short_wait_counts_if_it_is_much_of_a_short_step(xpview):
    def findings(length):
        rank = Launcher()
        for at in range(0, 4 * length, length):
            rank.mark(f"ProfilerStep#{at // length}", at, length)
            rank.mark("tokenize", at, 200)
            rank.run(at + 200, at + 202, length - 202)
        return xpview.columns("findings", rank.trace(), "kind recoverable_ps")

    assert (findings(500), findings(2000)) == ([("host", 200 * US)], [])


def test_a_long_name_is_cut_between_words(xpview):
    def each(rank, at):
        rank.mark("prepare_" * 10, at + 1, 5000)
        rank.run(at + 5001, at + 5010, 4990)

    assert f" in {'prepare_' * 6}prepare…:" in first_finding(xpview, torch_steps(each))[2]


def test_a_rank_that_starts_its_step_late_is_not_late_in_its_ops(xpview):
    for number, late in enumerate((0, 4000)):
        rank = Launcher()
        rank.mark("ProfilerStep#0", late, 7000 - late)
        rank.run(late + 1, late + 10, 1000)
        rank.run(late + 5, late + 1010, 5990 - late, "ncclKernel_AllReduce")
        data = rank.trace(distributedInfo={"rank": number, "world_size": 2})
        xpview.write(data, f"run/{number}.pt.trace.json")
    assert "rank 1, which starts its step late" in first_finding(xpview, "run")[2]
