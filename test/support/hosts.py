"""Two hosts, as network namespaces of this process's own, and a link between them that can fail."""

import ctypes
import fcntl
import os
import select
import shutil
import struct
import subprocess
import threading
import time
from collections import deque
from contextlib import contextmanager

import pytest

CLONE_NEWNET = 0x40000000
TUNSETIFF, TAP_WITH_NO_HEADER = 0x400454CA, 0x1002
ADDRESSES = {"robot": "10.77.0.1", "desk": "10.77.0.2"}
_libc = ctypes.CDLL(None, use_errno=True)


def _here():
    return os.open("/proc/thread-self/ns/net", os.O_RDONLY)


def _enter(namespace):
    assert _libc.setns(namespace, CLONE_NEWNET) == 0, os.strerror(ctypes.get_errno())


class Hosts:
    """The calling thread is on the desk, with all that it opens and starts, until `close`."""

    def __init__(self):
        if not (shutil.which("ip") and os.access("/dev/net/tun", os.W_OK)):
            pytest.skip("needs iproute2 and /dev/net/tun")
        self._home, self._namespaces, self._taps = _here(), {}, {}
        for name, address in ADDRESSES.items():
            if _libc.unshare(CLONE_NEWNET):
                pytest.skip("needs the right to make network namespaces")
            self._namespaces[name], tap = _here(), os.open("/dev/net/tun", os.O_RDWR)
            fcntl.ioctl(tap, TUNSETIFF, struct.pack("16sH", b"link", TAP_WITH_NO_HEADER))
            self._taps[tap] = name
            setup = f"link set lo up\naddr add {address}/24 dev link\n"
            setup += "link set dev link up\nroute add default dev link"
            subprocess.run(["ip", "-batch", "-"], input=setup, text=True, check=True)
        self.cut, self.delay_s = (), 0.0  # the hosts whose frames are lost; each way's delay
        self._open = True
        self._thread = threading.Thread(target=self._carry)
        self._thread.start()

    @contextmanager
    def on(self, name):
        _enter(self._namespaces[name])
        try:
            yield
        finally:
            _enter(self._namespaces["desk"])

    def close(self):
        self._open = False
        self._thread.join()
        _enter(self._home)
        for descriptor in (self._home, *self._namespaces.values(), *self._taps):
            os.close(descriptor)

    def _carry(self):
        frames = deque()
        while self._open:
            wait_s = max(frames[0][0] - time.monotonic(), 0) if frames else 0.05
            for tap in select.select(list(self._taps), [], [], wait_s)[0]:
                frame, (other,) = os.read(tap, 65536), self._taps.keys() - {tap}
                if self._taps[tap] not in self.cut:
                    frames.append((time.monotonic() + self.delay_s, other, frame))
            while frames and frames[0][0] <= time.monotonic():
                os.write(*frames.popleft()[1:])
