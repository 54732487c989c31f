#!/usr/bin/env python3
"""Gather seeds for the fuzzers: the small files under some directories, unpacked, each once."""

import contextlib
import gzip
import hashlib
import pathlib
import re
import subprocess
import sys
import zlib

LARGEST_BYTES = 30_000
ZSTD = re.compile(rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18")
BY_NAME = re.compile(r"[a-z_]*(stats|stats_v2|profile|pipeline|page|viewer)\.pb(?=(\.gz)?$)")


def main() -> None:
    target, *sources = map(pathlib.Path, sys.argv[1:])
    target.mkdir(parents=True, exist_ok=True)
    for path in (path for source in sources for path in source.rglob("*") if path.is_file()):
        data = path.read_bytes()
        with contextlib.suppress(OSError, EOFError, zlib.error):
            data = gzip.decompress(data)
        if ZSTD.match(data):
            unpack = ["zstd", "-dcq", str(path)]
            data = subprocess.run(unpack, capture_output=True, check=False).stdout
        if name := BY_NAME.search(path.name):
            data = f"{name[0]}\n".encode() + data
        if len(data) <= LARGEST_BYTES:
            (target / hashlib.sha1(data).hexdigest()).write_bytes(data)


if __name__ == "__main__":
    main()
