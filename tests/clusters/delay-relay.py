"""A link with a delay, for a kernel that has no netem.

    delay-relay.py MILLISECONDS DEVICE DEVICE

Makes two TUN devices, prints a line, and then passes each packet of one to the other.
It works below TCP, so handshakes and acknowledgements are delayed too.
"""

import contextlib
import fcntl
import os
import select
import struct
import sys
import time
from collections import deque

TUNSETIFF = 0x400454CA
IFF_TUN = 0x0001
IFF_NO_PI = 0x1000


def make_device(name: str) -> int:
    device = os.open("/dev/net/tun", os.O_RDWR)
    request = struct.pack("16sH22x", name.encode(), IFF_TUN | IFF_NO_PI)
    fcntl.ioctl(device, TUNSETIFF, request)
    return device


def relay(delay: float, near: int, far: int) -> None:
    # Each packet with the time at which it is due, and the device that it goes to.
    queue: deque[tuple[float, int, bytes]] = deque()
    while True:
        wait = max(queue[0][0] - time.monotonic(), 0) if queue else None
        for device in select.select([near, far], [], [], wait)[0]:
            other = far if device == near else near
            queue.append((time.monotonic() + delay, other, os.read(device, 65536)))
        while queue and queue[0][0] <= time.monotonic():
            _, device, packet = queue.popleft()
            # A device that is not up yet refuses it.
            with contextlib.suppress(OSError):
                os.write(device, packet)


if __name__ == "__main__":
    devices = [make_device(name) for name in sys.argv[2:]]
    print("ready", flush=True)
    relay(float(sys.argv[1]) / 1000, *devices)
