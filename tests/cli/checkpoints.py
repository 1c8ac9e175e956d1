"""Reads and rewrites checkpoints, to stand in for other releases."""

import struct
import zlib

FLOATS = {25: ">e", 26: ">f", 27: ">d"}


def decode(data, at=0):
    """One CBOR value, of the kinds that checkpoints hold, and the place after it."""
    major, count = divmod(data[at], 32)
    end = at + 1 + (2 ** (count - 24) if count >= 24 else 0)
    if major == 7:
        plain = {20: False, 21: True, 22: None}
        return (
            plain[count] if count < 24 else struct.unpack_from(FLOATS[count], data, at + 1)[0],
            end,
        )
    if count >= 24:
        count = int.from_bytes(data[at + 1 : end], "big")
    if major < 2:
        return count if major == 0 else -1 - count, end
    if major < 4:
        text = data[end : end + count]
        return text if major == 2 else text.decode(), end + count
    items = []
    for _ in range(count * (major - 3)):
        item, end = decode(data, end)
        items.append(item)
    return items if major == 4 else dict(zip(items[::2], items[1::2])), end


def encode(value):
    def head(major, count):
        return bytes([32 * major + 27]) + count.to_bytes(8, "big")

    if value is None or isinstance(value, bool):
        return bytes([246 if value is None else 244 + value])
    if isinstance(value, float):
        return b"\xfb" + struct.pack(">d", value)
    if isinstance(value, int):
        return head(0, value) if value >= 0 else head(1, -1 - value)
    if isinstance(value, bytes):
        return head(2, len(value)) + value
    if isinstance(value, str):
        return head(3, len(value.encode())) + value.encode()
    if isinstance(value, list):
        return head(4, len(value)) + b"".join(map(encode, value))
    return head(5, len(value)) + b"".join(encode(k) + encode(v) for k, v in value.items())


def read_checkpoint(results):
    return decode((results / "checkpoint").read_bytes().split(b"\n", 1)[1])[0]


def write_checkpoint(results, content, version=2):
    body = encode(content)
    line = f"stemcrown checkpoint {version} {zlib.crc32(body):08x}\n"
    (results / "checkpoint").write_bytes(line.encode() + body)
