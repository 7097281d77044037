import socket
import struct

import numpy as np
import pytest

from RFTimeSeriesLogic import InputError
from RFTimeSeriesLogic.mapping.live_link import Link

FRAME = np.arange(-6, 6, dtype=np.int16).reshape(3, 4)


def message(kind, body, version=1):
    """By the OpenIGTLink specification, stamped 7.25 s."""
    return struct.pack(">H12s20sIIQQ", version, kind, b"RF", 7, 2**30, len(body), 0) + body


def image(order):
    header = struct.pack(">HBBBB3H12f3H3H", 1, 1, 4, 1 + (order == "<"), 1, 4, 3, 1, *[0] * 15, 4, 3, 1)
    return header + FRAME.astype(f"{order}i2").tobytes()


@pytest.fixture
def ends():
    with socket.create_server(("127.0.0.1", 0)) as server:
        link = Link(f"127.0.0.1:{server.getsockname()[1]}")
        with server.accept()[0] as sender:
            yield sender, link
        link.close()


def test_every_image_arrives_however_the_bytes_are_split(ends):
    sender, link = ends
    metadata = struct.pack(">HHHI", 1, 9, 3, 4) + b"Simulatedtrue"
    second = message(b"IMAGE", struct.pack(">HHII", 12, 10, 13, 0) + image(">") + metadata, version=2)
    sender.sendall(message(b"STATUS", b"") + message(b"IMAGE", image("<")) + second[:70])
    images = [next(link.images())]
    assert not list(link.images(wait=False))
    sender.sendall(second[70:])
    sender.close()
    with pytest.raises(InputError, match="closed the connection"):
        images.extend(link.images())
    assert [(each.device, each.time_s, each.metadata) for each in images] == [
        ("RF", 7.25, {}),
        ("RF", 7.25, {"Simulated": "true"}),
    ]
    assert all(np.array_equal(each.frame, FRAME) and each.frame.dtype == np.int16 for each in images)


@pytest.mark.parametrize(
    ("sent", "words"), [(b"hello " * 20, "does not speak"), (message(b"IMAGE", image("<")[:-2]), "malformed")]
)
def test_other_bytes_are_refused(ends, sent, words):
    ends[0].sendall(sent)
    with pytest.raises(InputError, match=words):
        next(ends[1].images())


def test_an_address_needs_its_port():
    with pytest.raises(InputError, match="host and port"):
        Link("scanner")
