"""xprof-rs and HolisticTraceAnalysis, which `make bench` installs beside this Python."""

import pathlib
import socket
import subprocess
import sys
import time
import urllib.error
import urllib.request

from measure import Cost, on_a_copy, peak_mib, whole_command

PEER = str(pathlib.Path(sys.executable).parent / "xprof-rs")
BREAKDOWNS = """import sys
from hta.trace_analysis import TraceAnalysis
analysis = TraceAnalysis(trace_dir=sys.argv[1])
print(analysis.get_temporal_breakdown(visualize=False).to_csv())
print(analysis.get_gpu_kernel_breakdown(visualize=False)[0].to_csv())
"""


def first_view(path: pathlib.Path) -> Cost:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    query = "run=run&tag=trace_viewer@&host=host&resolution=8000"
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    command = [PEER, "--logdir", str(path.parents[3]), "--host", "127.0.0.1", "--port", str(port)]
    started = time.perf_counter()
    server = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    try:
        while server.poll() is None:
            try:
                url = f"http://127.0.0.1:{port}/data/plugin/profile/data?{query}"
                if b"traceEvents" not in direct.open(url).read():
                    break
                return Cost(time.perf_counter() - started, peak_mib(server.pid))
            except urllib.error.URLError as error:
                if not isinstance(error.reason, ConnectionRefusedError):
                    raise
                time.sleep(0.005)
        sys.exit("xprof-rs sent no timeline")
    finally:
        server.kill()
        server.wait()


def command(path: pathlib.Path, name: str, wanted: bytes) -> Cost:
    return on_a_copy(path, lambda copy: whole_command([PEER, name, str(copy.parent)], wanted))


def breakdowns(path: pathlib.Path) -> Cost:
    """HolisticTraceAnalysis's, by time and by kernel, of a trace that is alone in its directory."""
    install = ["install", "--quiet", "HolisticTraceAnalysis==0.5.0", "pandas==2.2.*"]
    subprocess.run([sys.executable, "-m", "pip", *install], check=True)
    return whole_command([sys.executable, "-c", BREAKDOWNS, str(path.parent)], b"COMPUTATION")
