"""Small exports of Nsight Systems. Times are microseconds."""

import collections
import contextlib
import json
import sqlite3

CUPTI = "CUPTI_ACTIVITY_KIND_"
EPOCH_NS = 1_800_000_000 * 10**9
NO_ID = 2**32 - 1
REPORT = b"NVIDIA Tegra Profiler Report 2026@1@1\n" + bytes(100)


class Export:
    """The attributes pid, tid, device and stream say where the next events go."""

    def __init__(self, epoch_ns=EPOCH_NS):
        self.tables = collections.defaultdict(list)
        self.string_ids = {}
        self.calls = collections.Counter()
        self.pid, self.tid, self.device, self.stream = 50, 50, 0, 7
        self.add("TARGET_INFO_SESSION_START_TIME", utcEpochNs=epoch_ns)

    def add(self, table, /, **row):
        self.tables[table].append(row)

    def id_of(self, text):
        if text not in self.string_ids:
            self.string_ids[text] = 10 + len(self.string_ids)
            self.add("StringIds", id=self.string_ids[text], value=text)
        return self.string_ids[text]

    @property
    def global_pid(self):
        return (1 << 24 | self.pid) << 24

    def timed(self, table, start, length, **row):
        end = None if length is None else round(1000 * (start + length))
        self.add(table, start=round(1000 * start), end=end, **row)

    def on_thread(self, table, start, length, **row):
        self.timed(table, start, length, globalTid=self.global_pid | self.tid, **row)

    def range(self, text, start, length, payload=None, **row):
        """One with a payload is a registered string, as XLA's and NCCL's are."""
        named = {"text": text}
        if payload is not None:
            named = {"textId": self.id_of(text), "jsonText": json.dumps(payload)}
        self.on_thread("NVTX_EVENTS", start, length, **{"eventType": 59} | named | row)

    def call(self, name, start, length=2):
        """Returns the columns that tie a row of the device to it."""
        self.calls[self.pid] += 1
        link = {"correlationId": self.calls[self.pid]}
        self.on_thread(CUPTI + "RUNTIME", start, length, nameId=self.id_of(name), **link)
        return link | {
            "globalPid": self.global_pid,
            "deviceId": self.device,
            "streamId": self.stream,
        }

    def work(self, kind, link, start, length, **row):
        self.timed(CUPTI + kind, start, length, **link | row)

    def kernel(self, name, launch, start, length, **row):
        """The launch is a time, or what call() returned."""
        link = launch if isinstance(launch, dict) else self.call("cudaLaunchKernel_v7000", launch)
        self.work("KERNEL", link, start, length, demangledName=self.id_of(name), **row)

    def gpu(self, number, name, **row):
        self.add("TARGET_INFO_GPU", id=number, name=name, **row)

    def encode(self, then=""):
        """The bytes of the file, after any SQL."""
        self.id_of("a string that no event uses")
        with contextlib.closing(sqlite3.connect(":memory:")) as database:
            database.execute("PRAGMA page_size = 512")
            for table, rows in self.tables.items():
                columns = list({column: None for row in rows for column in row})
                database.execute(f"CREATE TABLE {table} ({', '.join(columns)})")
                database.executemany(
                    f"INSERT INTO {table} VALUES ({', '.join('?' * len(columns))})",
                    [[row.get(column) for column in columns] for row in rows],
                )
            database.executescript(then)
            return database.serialize()
