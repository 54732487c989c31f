"""Write a large export of Nsight Systems, as of a PyTorch job under emit_nvtx()."""

import contextlib
import pathlib
import sqlite3

from make_trace import OPERATORS

KERNELS, KERNELS_A_STEP, KERNELS_A_LAYER = 2_000_000, 2000, 20
PROCESS = (1 << 24 | 4100) << 24
THREAD = PROCESS | 4100
TABLES = {
    "StringIds": "id value",
    "CUPTI_ACTIVITY_KIND_KERNEL": """start end deviceId contextId greenContextId streamId
        correlationId globalPid demangledName shortName mangledName launchType cacheConfig
        registersPerThread gridX gridY gridZ blockX blockY blockZ staticSharedMemory
        dynamicSharedMemory localMemoryPerThread localMemoryTotal gridId sharedMemoryExecuted
        graphNodeId sharedMemoryLimitConfig""",
    "CUPTI_ACTIVITY_KIND_RUNTIME": """start end eventClass globalTid correlationId nameId
        returnValue callchainId""",
    "NVTX_EVENTS": """start end eventType rangeId category color text globalTid endGlobalTid textId
        domainId uint64Value int64Value doubleValue uint32Value int32Value floatValue jsonTextId
        jsonText""",
}
# Of the kernel n, which is launched at t.
KIND = f"n % {len(OPERATORS)}"
OPERATOR = " ".join(f"WHEN {i} THEN '{name}'" for i, (_, name, _) in enumerate(OPERATORS))
SIZES = "sizes = [[4096, 1024], [1024, 4096]], input_op_ids = [(0,-1), (0,-1)]"
RANGES = [
    (KERNELS_A_STEP, f"'ProfilerStep#' || (n / {KERNELS_A_STEP}) || ', op_id = ' || n"),
    (KERNELS_A_LAYER, f"'layer ' || (n % {KERNELS_A_STEP} / {KERNELS_A_LAYER})"),
    (1, f"CASE {KIND} {OPERATOR} END || ', seq = ' || n || ', op_id = ' || n || ', {SIZES}'"),
]


def write_export(path: pathlib.Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    unfinished = path.with_suffix(".part")
    unfinished.unlink(missing_ok=True)
    launches = f"""WITH RECURSIVE launches(n, t) AS (VALUES (0, 1000000000)
        UNION ALL SELECT n + 1, t + 20000 FROM launches LIMIT {KERNELS})"""
    with contextlib.closing(sqlite3.connect(unfinished)) as database, database:
        for table, columns in TABLES.items():
            database.execute(f"CREATE TABLE {table} ({', '.join(columns.split())})")
        strings = [kernel for _, _, kernel in OPERATORS] + ["cudaLaunchKernel_v7000"]
        database.executemany("INSERT INTO StringIds VALUES (?, ?)", enumerate(strings))
        database.execute(f"""{launches} INSERT INTO CUPTI_ACTIVITY_KIND_KERNEL
            SELECT t + 15000, t + 25000 + n * 7919 % 9000, 0, 1, NULL, 7, n + 1, {PROCESS}, {KIND},
                {KIND}, {KIND}, 1, 1, 32, 128 * (1 + n % 5), 1, 1, 128, 1, 1, 0, 4096, 0, 0, n,
                16384, NULL, 0 FROM launches""")
        database.execute(f"""{launches} INSERT INTO CUPTI_ACTIVITY_KIND_RUNTIME
            SELECT t + 5000, t + 9000 + n * 7919 % 3000, 0, {THREAD}, n + 1, {len(OPERATORS)}, 0,
                NULL FROM launches""")
        ranges = " UNION ALL ".join(
            f"SELECT t + {depth}, t + {20000 * count - depth - 1}, 59, {text}, {THREAD}, 0 "
            f"FROM launches WHERE n % {count} = 0"
            for depth, (count, text) in enumerate(RANGES)
        )
        database.execute(f"""{launches} INSERT INTO NVTX_EVENTS
            (start, end, eventType, text, globalTid, domainId) {ranges} ORDER BY 1""")
    unfinished.rename(path)
