"""A stand-in for a job's profiler server, on loopback. It is gRPC's own server, as XLA's is."""

import concurrent.futures
import pathlib
import socket
import struct
import threading
import time

import grpc
from profiles import field, tpu_run


def fields_in(data):
    """The number and value of each field of a message that has only numbers and bytes."""
    at = 0

    def take_varint():
        nonlocal at
        start = at
        at = next(i for i in range(at, len(data)) if data[i] < 128) + 1
        return sum((byte & 127) << 7 * i for i, byte in enumerate(data[start:at]))

    while at < len(data):
        tag, value = take_varint(), take_varint()
        if tag & 7 == 2:
            value, at = data[at : at + value], at + value
        yield tag >> 3, value


def fields_of(data):
    return dict(fields_in(data))


class Request:
    def __init__(self, data):
        fields = fields_of(data)
        self.options = fields_of(fields[4])
        self.root, self.session, self.host = (fields[number].decode() for number in (5, 6, 7))
        self.wants_reply = fields[9]

    def save(self, profile):
        """As a server that cannot send its profile does."""
        path = pathlib.Path(self.root, self.session, self.host.replace(":", "_") + ".xplane.pb")
        path.write_bytes(profile)


class Job:
    """`answer` makes the reply once the duration is over. An old job lacks GetSnapshot."""

    def __init__(self, answer=None, old=False, host="127.0.0.1", serves=("Profile", "Terminate")):
        self.answer = answer or (lambda request, call: field(8, tpu_run()))
        self.requests, self.terminated, self.snapshots = [], [], []
        self.is_tracing = self.is_busy = False
        handlers = {
            "Profile": grpc.unary_unary_rpc_method_handler(self.profile),
            "Terminate": grpc.unary_unary_rpc_method_handler(self.terminate),
        }
        handlers = {name: handlers[name] for name in serves}
        if not old:
            handlers["GetSnapshot"] = grpc.stream_unary_rpc_method_handler(self.snapshot)
        self.server = grpc.server(
            concurrent.futures.ThreadPoolExecutor(4),
            [grpc.method_handlers_generic_handler("tensorflow.ProfilerService", handlers)],
        )
        self.port = self.server.add_insecure_port(f"{host}:0")
        self.address = f"{host}:{self.port}"
        self.server.start()

    def snapshot(self, messages, call):
        self.snapshots += messages
        call.abort(grpc.StatusCode.INTERNAL, "No payload")

    def profile(self, data, call):
        request = Request(data)
        self.requests.append(request)
        if self.is_busy:
            call.abort(grpc.StatusCode.INTERNAL, "Another profiling session active.")
        self.is_tracing = True
        end = time.monotonic() + request.options[9] / 1000
        while (
            time.monotonic() < end and call.is_active() and request.session not in self.terminated
        ):
            time.sleep(0.005)
        self.is_tracing = False
        return self.answer(request, call)

    def terminate(self, data, call):
        self.terminated.append(fields_of(data)[1].decode())
        return b""

    def stop(self):
        self.server.stop(0).wait()


def frame(kind, flags, stream, payload=b""):
    return struct.pack(">I", len(payload))[1:] + struct.pack(">BBI", kind, flags, stream) + payload


def headers(stream, ends, *pairs):
    block = b"".join(bytes([0, len(k)]) + k + bytes([len(v)]) + v for k, v in pairs)
    return frame(1, 4 | ends, stream, block)


class RawServer:
    """For what gRPC would never send. Takes one connection, and answers each call with the next
    of the byte strings. Then it hangs up, unless it stays."""

    def __init__(self, *answers, stays=False):
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.address = f"127.0.0.1:{self.listener.getsockname()[1]}"
        threading.Thread(target=self.serve, args=(answers, stays), daemon=True).start()

    def serve(self, answers, stays):
        with self.listener, self.listener.accept()[0] as peer, peer.makefile("rb") as incoming:
            incoming.read(len(b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n"))
            for answer in answers:
                ends_call = False
                while not ends_call:
                    head = incoming.read(9)
                    incoming.read(int.from_bytes(head[:3], "big"))
                    ends_call = head[3] in (0, 1) and head[4] & 1
                peer.sendall(answer)
            if not stays:
                peer.shutdown(socket.SHUT_WR)
            incoming.read()

    @classmethod
    def replying(cls, body, status=b"0"):
        """It passes for a new server, and sends this body for its profile."""
        ok = (b":status", b"200")
        greeting = frame(4, 0, 0) + headers(1, 1, ok, (b"grpc-status", b"13"))
        trailers = headers(3, 1, (b"grpc-status", status)) if status else b""
        return cls(greeting, headers(3, 0, ok) + frame(0, 0, 3, body) + trailers)


def framed(message):
    return struct.pack(">BI", 0, len(message)) + message
