"""TensorFlow's two Trace messages, XProf's sorted table, and tfprof."""

import struct

from conftest import CAPTURES
from profiles import MS, field, message, varint

TFPROF = CAPTURES / "tfprof.gz"


def device(name, thread):
    resource = message(f1=3, f2=message(f1=thread, f2=3))
    return message(f1=1, f2=message(f1=name, f2=1, f3=resource))


def fixed64(number, value):
    return bytes([number << 3 | 1]) + struct.pack("<Q", value)


def checksum(data):
    crc = 2**32 - 1
    for byte in data:
        crc ^= byte
        for _ in range(8):
            crc = crc >> 1 ^ 0x82F63B78 * (crc & 1)
    crc ^= 2**32 - 1
    return struct.pack("<I", ((crc >> 15 | crc << 17) + 0xA282EAD8) % 2**32)


def sorted_table(entries, snappy):
    def block(pairs):
        body = b"".join(b"\0" + varint(len(k)) + varint(len(v)) + k + v for k, v in pairs)
        body += struct.pack("<II", 0, 1)
        if snappy:  # as one literal
            body = varint(len(body)) + b"\xf4" + struct.pack("<H", len(body) - 1) + body
        return body + bytes([snappy]) + checksum(body + bytes([snappy]))

    data = block(sorted(entries.items()))
    index = block([(b"z", varint(0) + varint(len(data) - 5))])
    footer = varint(0) + varint(0) + varint(len(data)) + varint(len(index) - 5)
    return data + index + footer.ljust(40, b"\0") + bytes.fromhex("57fb808b247547db")


def key(start_ps):
    return b"1" + struct.pack(">Q", start_ps) + b"\0"


def test_the_self_contained_trace_has_its_times_in_9_and_10(xpview):
    event = message(f1=1, f2=3, f3="MatMul", f9=2 * MS, f10=MS, f11=message(f1="size", f2="big"))
    data = message(f1=device("/host:CPU", "worker"), f4=event)
    keys = "process track name start_ps duration_ps"
    assert xpview.columns("events", data, keys) == [("/host:CPU", "worker", "MatMul", 2 * MS, MS)]
    assert len(xpview.report("events", data, "--filter", "arg:size=big")) == 1


def test_the_other_trace_has_them_in_6_and_7_and_its_names_in_a_table(xpview):
    event = message(f1=1, f2=3, f6=2 * MS, f7=MS, f9=77, f10=1) + fixed64(12, 5)
    data = message(f1=device("/host:CPU", "worker"), f4=event, f8=fixed64(1, 5) + field(2, "send"))
    assert xpview.columns("events", data, "name start_ps duration_ps") == [("send", 2 * MS, MS)]


def test_a_sorted_table_takes_its_arguments_from_the_table_beside_it(xpview):
    head = message(
        f1=device("pod /device:TPU:0", "XLA Ops"), f6=message(f1=1, f2=message(f5="./train"))
    )
    events = {key(MS): message(f1=1, f2=3, f3="fusion.1", f7=2 * MS), b"trace": head}
    costs = {"hlo_category": "loop fusion", "model_flops": "600", "bytes_accessed": "80"}
    arguments = message(
        f2=message(f1=[message(f1=name, f2=value) for name, value in costs.items()])
    )
    for snappy in (False, True):
        xpview.write(sorted_table({key(MS): message(f8=arguments)}, snappy), "pod.metadata.SSTABLE")
        path = xpview.write(sorted_table(events, snappy), "pod.SSTABLE")
        assert xpview.columns("ops", path, "name self_ps flops") == [("fusion.1", 2 * MS, 600)]
    assert "./train" in xpview.run("report", "overview", "pod.metadata.SSTABLE")
    xpview.run(xpview.write(sorted_table(events, True)[:-9], "cut.SSTABLE"), status=1)
    assert "cut off" in xpview.errors


def test_dma_activity_is_among_the_arguments(xpview):
    event = message(f1=1, f2=3, f3="DMA", f6=MS, f7=MS, f8=message(f1=message(f4=64)))
    data = message(f1=device("/device:TPU:0", "DMA"), f4=event)
    assert len(xpview.report("events", data, "--filter", "arg:kilobytes=64")) == 1


def test_tfprof_has_a_timeline_for_each_step(xpview):
    assert xpview.columns("steps", TFPROF, "step") == [(0,), (1,), (2,)]
    ran = xpview.columns("ops", TFPROF, "name occurrences flops bytes", "--step", "1")
    assert ("dense/MatMul", 1, 2 * 16 * 64 * 32, None) in ran


def test_tfprof_by_stack_scope_and_type(xpview):
    def tree(*grouping):
        rows = xpview.report("code", TFPROF, *grouping)
        return {row["name"]: (row["flops"], row["parameters"], row["bytes"]) for row in rows}

    assert tree()["record_tfprof.py:13 dense"][1] == 64 * 32
    assert tree("--group-by", "provenance")["dense"][1] == 64 * 32 + 32
    assert tree("--group-by", "category")["MatMul"] == (2 * 16 * 64 * 32, 0, 16 * 32 * 4)


def test_tfprof_says_what_it_lacks(xpview):
    assert xpview.columns("diagnostics", CAPTURES / "tfprof-untraced.gz", "code") == [("no-trace",)]
    bare = message(f1=message(f1=1, f2=message(f1="node", f9="Const")), f5=1)
    codes = {code for (code,) in xpview.columns("diagnostics", bare, "code")}
    assert codes == {"no-trace", "no-stacks", "no-device-events"}
