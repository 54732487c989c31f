"""A long PyTorch memory snapshot. As in a real one, frames are shared and their lists are not."""

import pathlib
import pickle
import random

BLOCKS, LIVE, STACKS, SIZE = 380_000, 1000, 300, 1 << 20


def write_snapshot(path: pathlib.Path) -> None:
    dice = random.Random(0)
    frames = [
        {"name": f"function_{i}", "filename": "??" if i % 5 else f"/job/model_{i}.py", "line": i}
        for i in range(700)
    ]
    stacks = [dice.sample(frames, 45) for _ in range(STACKS)]
    trace: list[dict[str, object]] = []

    def note(action: str, block: int, stack: list[dict[str, object]]) -> None:
        trace.append(
            {
                "action": action,
                "addr": (0x7F << 40) + block % LIVE * SIZE,
                "size": SIZE - block % 7 * 512,
                "stream": 0,
                "time_us": 1_750_000_000_000_000 + 10 * len(trace),
                "compile_context": "N/A",
                "user_metadata": "",
                "frames": stack,
            }
        )

    for block in range(BLOCKS + LIVE):
        if block >= LIVE:
            freer = list(dice.choice(stacks))
            note("free_requested", block - LIVE, freer)
            note("free_completed", block - LIVE, freer)
        if block < BLOCKS:
            note("alloc", block, list(dice.choice(stacks)))
    whole = {"size": LIVE * SIZE, "state": "inactive"}
    segment = {"address": 0x7F << 40, "total_size": LIVE * SIZE, "segment_type": "large"}
    snapshot = {"segments": [segment | {"blocks": [whole]}], "device_traces": [trace]}
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(pickle.dumps(snapshot, 4))
