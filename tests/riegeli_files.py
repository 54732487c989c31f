"""A writer of Riegeli files, laid out as XLA's are."""

import ctypes
import struct

from profiles import varint

BLOCK, BLOCK_HEADER, CHUNK_HEADER = 65536, 24, 40
ROOM = BLOCK - BLOCK_HEADER
SHUFFLE = (3, 12, 2, 5, 14, 1, 15, 0, 11, 4, 10, 13, 9, 6, 8, 7)
FULL, LOW = 2**64 - 1, 2**32 - 1


def swap(word):
    return word >> 32 | (word & LOW) << 32


def highway_hash(data):
    key = struct.unpack("<4Q", b"Riegeli/records\n" * 2)
    m0 = [0xDBE6D5D5FE4CCE2F, 0xA4093822299F31D0, 0x13198A2E03707344, 0x243F6A8885A308D3]
    m1 = [0x3BD39E10CB0EF593, 0xC0ACF169B5F18A8C, 0xBE5466CF34E90C6C, 0x452821E638D01377]
    v0, v1 = [m0[i] ^ key[i] for i in range(4)], [m1[i] ^ swap(key[i]) for i in range(4)]

    def update(words):
        for i in range(4):
            v1[i] = v1[i] + m0[i] + words[i] & FULL
            m0[i] ^= (v1[i] & LOW) * (v0[i] >> 32)
            v0[i] = v0[i] + m1[i] & FULL
            m1[i] ^= (v0[i] & LOW) * (v1[i] >> 32)
        for source, target in (v1, v0), (v0, v1):
            raw = struct.pack("<4Q", *source)
            mixed = struct.unpack("<4Q", bytes(raw[half + i] for half in (0, 16) for i in SHUFFLE))
            target[:] = [target[i] + mixed[i] & FULL for i in range(4)]

    rest = len(data) % 32
    for words in struct.iter_unpack("<4Q", data[: len(data) - rest]):
        update(words)
    if rest:
        halves = struct.unpack("<8I", struct.pack("<4Q", *v1))
        rotated = [(half << rest | half >> 32 - rest) & LOW for half in halves]
        v1[:] = struct.unpack("<4Q", struct.pack("<8I", *rotated))
        v0[:] = [word + (rest << 32) + rest & FULL for word in v0]
        tail, odd = data[-rest:], rest % 4
        packet = bytearray(tail[: rest - odd].ljust(32, b"\0"))
        if rest >= 16:
            packet[28:] = tail[-4:]
        elif odd:
            packet[16:19] = tail[-odd], tail[-odd + odd // 2], tail[-1]
        update(struct.unpack("<4Q", packet))
    for _ in range(4):
        update([swap(v0[i]) for i in (2, 3, 0, 1)])
    return struct.pack("<Q", v0[0] + v1[0] + m0[0] + m1[0] & FULL)


def packed(method, data):
    """By the libraries themselves, after the unpacked size."""
    if method == "\0":
        return data
    out = ctypes.create_string_buffer(2 * len(data) + 100)
    size, room = ctypes.c_size_t(len(data)), ctypes.c_size_t(len(out))
    if method == "b":
        brotli = ctypes.CDLL("libbrotlienc.so.1")
        assert brotli.BrotliEncoderCompress(2, 22, 0, size, data, ctypes.byref(room), out)
    elif method == "s":
        assert not ctypes.CDLL("libsnappy.so.1").snappy_compress(
            data, size, out, ctypes.byref(room)
        )
    else:
        room.value = ctypes.CDLL("libzstd.so.1").ZSTD_compress(out, room, data, size, 1)
    return varint(len(data)) + out[: room.value]


class Riegeli:
    """self.starts has the offset of each chunk after the signature."""

    def __init__(self):
        self.out, self.starts = bytearray(), []
        self.chunk("s").starts.clear()

    def chunk(self, kind, data=b"", count=0, unpacked=0):
        head = struct.pack(
            "<Q8sQQ", len(data), highway_hash(data), ord(kind) | count << 8, unpacked
        )
        body, start = highway_hash(head) + head + data, len(self.out)
        end = start + len(body) + BLOCK_HEADER * ((len(body) + (start + ROOM - 1) % BLOCK) // ROOM)
        while end < start + count or 0 < end % BLOCK <= BLOCK_HEADER:
            end += 1
        self.starts.append(start)
        while len(self.out) < end:
            if len(self.out) % BLOCK == 0:
                links = struct.pack("<QQ", len(self.out) - start, end - len(self.out))
                self.out += highway_hash(links) + links
            size = min(-len(self.out) % BLOCK, end - len(self.out))
            self.out += body[:size].ljust(size, b"\0")
            body = body[size:]
        return self

    def records(self, *records, method="b"):
        sizes = packed(method, b"".join(varint(len(record)) for record in records))
        data = method.encode() + varint(len(sizes)) + sizes + packed(method, b"".join(records))
        return self.chunk("r", data, len(records), sum(map(len, records)))

    def pad(self, until=BLOCK):
        """Up to that offset in this block, or else in the next."""
        size = until - len(self.out) % BLOCK - CHUNK_HEADER
        return self.chunk("p", bytes(size if size >= 0 else size + ROOM))

    def finish(self):
        return bytes(self.pad().out)


def chunk_each(*records, method="b"):
    file = Riegeli()
    for record in records:
        file.records(record, method=method)
    return file
