"""Serve the benchmark's stream over OpenIGTLink on loopback, as PLUS lays it out, to one client. It needs `pyigtl`."""

import argparse
import contextlib
import itertools
import socket
import time

import pyigtl

from Testing.Benchmarks.live import RATE_HZ, scan


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--port", type=int, default=0, help="by default a free one")
    parser.add_argument("--slower", type=float, default=1, help="send this many times slower, with the same stamps")
    options, (frame, _) = parser.parse_args(), scan()
    # pyigtl's own server sends between its polls for input, so not evenly.
    with socket.create_server(("127.0.0.1", options.port)) as server:
        print("Port", server.getsockname()[1], flush=True)
        client, _ = server.accept()
        start_s = time.time()
        with client, contextlib.suppress(ConnectionError):
            for number in itertools.count():
                stamp_s = start_s + number / RATE_HZ
                message = pyigtl.ImageMessage(frame(number)[None], timestamp=stamp_s, device_name="RF")
                message.header_version, message.metadata = 2, {"Timestamp": repr(stamp_s), "Simulated": "true"}
                packed = message.pack()
                time.sleep(max(start_s + options.slower * number / RATE_HZ - time.time(), 0))
                client.sendall(packed)


if __name__ == "__main__":
    main()
