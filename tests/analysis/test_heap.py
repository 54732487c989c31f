import gzip

from conftest import ROOT
from profiles import Module, planned_module, tpu_run


def test_the_curve_follows_shared_buffers(xpview):
    rows = xpview.columns("heap", tpu_run(), "bytes unpadded_bytes instruction")
    assert [size - 4096 for size, _, _ in rows] == [0, 4096, 12288, 12288, 12288, 4096, 0]
    assert [size - 3200 for _, size, _ in rows] == [0, 2048, 10240, 10240, 10240, 2048, 0]
    assert [name for _, _, name in rows][-2:] == ["at5", ""]
    keys = "program peak_bytes peak_unpadded_bytes arguments_bytes peak_position"
    assert xpview.columns("memory", tpu_run(), keys) == [("jit_step(7)", 16384, 13440, 4096, 2)]


def test_buffers_at_the_peak(xpview):
    assert xpview.columns("buffers", tpu_run(), "name shape unpadded_bytes group first last") == [
        ("pair{1,0}", "f32[2048]{0}", 8192, "Temporary", 2, 4),
        ("weights", "f32[8,100]{1,0:T(8,128)}", 3200, "Parameter", 0, 6),
        ("fusion.1", "f32[8,64]{1,0:T(8,128)}", 2048, "Temporary", 1, 5),
    ]


def test_buffers_add_up_to_the_curve_at_every_position(xpview):
    curve = xpview.columns("heap", "--demo", "position bytes", "--program", r"\(0\)")
    assert len(curve) > 100
    for position, size in curve[::40]:
        live = xpview.report("buffers", "--demo", "--program", r"\(0\)", "--at", str(position))
        assert sum(buffer["bytes"] for buffer in live) == size


def test_the_total_is_of_all_allocations_that_are_not_thread_local(xpview):
    module = planned_module()
    module.allocate(1000, [])
    path = xpview.write(module.encode(), "m.hlo.pb")
    assert xpview.columns("memory", path, "peak_bytes total_bytes") == [(16384, 17384)]


def test_another_memory_space_with_no_trace_is_flat(xpview):
    space = ("--memory-space", "1")
    assert xpview.columns("memory", tpu_run(), "peak_bytes peak_position", *space) == [(512, None)]
    assert xpview.report("heap", tpu_run(), *space) == []
    assert "no temporaries" in xpview.errors


def test_a_bare_program_takes_its_id_from_its_file_name(xpview):
    path = xpview.write(gzip.compress(planned_module().encode()), "jit_step(42).hlo_proto.pb")
    assert xpview.columns("memory", path, "program peak_bytes") == [("jit_step(42)", 16384)]


def test_of_a_dump_the_compiled_program_is_shown(xpview):
    before = Module("jit_step")
    before.add("x", "parameter", "f32[]")
    path = xpview.write(before.encode(), "dump/m.before_optimizations.hlo.pb")
    assert xpview.report("memory", path) == []
    assert "after_optimizations" in xpview.errors
    xpview.write(planned_module().encode(), "dump/m.cpu_after_optimizations.hlo.pb")
    assert xpview.columns("memory", "dump", "peak_bytes") == [(16384,)]


def test_an_unknown_type_stays_in_the_totals_and_a_bad_free_is_reported(xpview):
    module = Module("m")
    buffer = module.buffer(module.add("x", "copy", "f3[10]"), 64)
    module.allocate(64, [buffer])
    module.trace(("alloc", buffer), ("free", buffer), ("free", buffer))
    assert xpview.columns("heap", module.encode(), "unpadded_bytes") == [(0,), (64,), (0,), (0,)]
    assert "not there" in xpview.errors
    assert xpview.columns("buffers", module.encode(), "bytes unpadded_bytes") == [(64, None)]


def test_the_demo_is_small_private_and_has_what_was_planted(xpview):
    packed = (ROOT / "data/demo.xplane.pb.gz").read_bytes()
    assert len(packed) < 1_000_000
    for private in (b"/home/", b"/tmp/", b"/root/", b"site-packages"):
        assert private not in gzip.decompress(packed)
    slowest = xpview.report("events", "--demo", "--filter", "^next_batch$", "--sort", "duration_ps")
    assert slowest[0] in xpview.report("events", "--demo", "--step", "4")
    assert slowest[0]["duration_ps"] > 10 * slowest[1]["duration_ps"]
    assert (
        len(xpview.report("events", "--demo", "--step", "8", "--filter", "^backend_compile")) == 1
    )
    assert "4096]" in xpview.report("buffers", "--demo")[0]["shape"]
