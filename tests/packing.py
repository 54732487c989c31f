"""Compresses files, as tracers and people do."""

import struct
import subprocess


def zstd(data, *options):
    """From a pipe, a frame states no size, like PyTorch's."""
    command = ["zstd", "-1", *options]
    return subprocess.run(command, input=data, stdout=subprocess.PIPE, check=True).stdout


def skippable_frame(data, kind=0):
    return struct.pack("<2I", 0x184D2A50 + kind, len(data)) + data
