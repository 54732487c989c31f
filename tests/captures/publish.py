"""Saves a capture as a fixture, with nothing in it of the machine that recorded it."""

import gzip
import pathlib
import socket
import sys
import sysconfig
import tempfile

HERE = pathlib.Path(__file__).resolve().parent


def save(name: str, data: bytes) -> None:
    """Replacements are as long as what they hide, so that protobuf's lengths stay true."""
    places = (sys.prefix, sysconfig.get_path("stdlib"), str(HERE), tempfile.gettempdir() + "/")
    for path in sorted(places, key=len, reverse=True):
        data = data.replace(path.encode(), b"x" * len(path.encode()))
    host = socket.gethostname().encode()
    for spelling in (b'"%c%%b' % len(host), b'"%b"'):  # an XSpace's field; a JSON string
        data = data.replace(spelling % host, spelling % (b"x" * len(host)))
    (HERE / name).parent.mkdir(exist_ok=True)
    (HERE / f"{name}.gz").write_bytes(gzip.compress(data, mtime=0))


def only_file(directory: str, pattern: str) -> bytes:
    (path,) = pathlib.Path(directory).rglob(pattern)
    return path.read_bytes()
