"""Make a larger xplane of a real one: its events again and again, later and with new ids."""

import pathlib
from collections.abc import Iterator

from make_run import field

RENUMBERED = {b"correlation_id", b"scope_range_id", b"run_id", b"_p", b"_c"}
Fields = list[tuple[int, int | bytes, bytes]]


def parse(data: bytes) -> Fields:
    """Each field's number, value and whole encoding."""
    at, fields = 0, Fields()

    def number() -> int:
        nonlocal at
        value = shift = 0
        while True:
            value |= (data[at] & 127) << shift
            at, shift = at + 1, shift + 7
            if data[at - 1] < 128:
                return value

    while at < len(data):
        start, tag = at, number()
        value: int | bytes = number() if tag & 7 == 0 else b""
        if tag & 7:
            size = number() if tag & 7 == 2 else {1: 8, 5: 4}[tag & 7]
            value, at = data[at : at + size], at + size
        fields.append((tag >> 3, value, data[start:at]))
    return fields


def messages(fields: Fields, wanted: int) -> Iterator[Fields]:
    return (parse(value) for key, value, _ in fields if key == wanted and isinstance(value, bytes))


def integer(fields: Fields, wanted: int) -> int:
    return sum(value for key, value, _ in fields if key == wanted and isinstance(value, int))


def without(fields: Fields, *unwanted: int) -> bytes:
    return b"".join(raw for key, _, raw in fields if key not in unwanted)


def repeated_line(line: Fields, ids: set[int], copies: int, period_ps: int) -> bytes:
    events = []
    for event in messages(line, 4):
        fixed, moving = without(event, 1, 2, 4), []
        for stat in messages(event, 4):
            if integer(stat, 1) in ids and stat[-1][0] in (3, 4):
                moving.append((without(stat, 3, 4), stat[-1][0], integer(stat, stat[-1][0])))
            else:
                fixed += field(4, without(stat))
        events.append((field(1, integer(event, 1)), fixed, integer(event, 2), moving))
    out = bytearray(without(line, 4, 9))
    for copy in range(copies):
        for head, fixed, offset_ps, moving in events:
            stats = (
                field(4, name + field(key, (old + copy * 10**6) % 2**64))
                for name, key, old in moving
            )
            out += field(4, head + field(2, offset_ps + copy * period_ps) + fixed + b"".join(stats))
    return field(3, bytes(out))


def repeat(source: pathlib.Path, target: pathlib.Path, events: int) -> None:
    space = parse(source.read_bytes())
    lines = [line for plane in messages(space, 1) for line in messages(plane, 3)]
    ends = [integer(event, 2) + integer(event, 3) for line in lines for event in messages(line, 4)]
    target.parent.mkdir(parents=True, exist_ok=True)
    with target.open("wb") as out:
        for plane in messages(space, 1):
            names = [name for entry in messages(plane, 5) for name in messages(entry, 2)]
            ids = {
                integer(name, 1)
                for name in names
                if any(value in RENUMBERED for _, value, _ in name)
            }
            copies = [
                repeated_line(line, ids, events // len(ends) + 1, max(ends))
                for line in messages(plane, 3)
            ]
            out.write(field(1, without(plane, 3) + b"".join(copies)))
        out.write(without(space, 1))
