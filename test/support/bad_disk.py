"""`python -m support.bad_disk FOLDER ARGUMENTS`: the command, on a disk that fails to order.

It hangs while FOLDER/slow exists, and is read-only while FOLDER/read-only does. The kernel does
either only after a hardware error: it refuses to remount under a file that is open for writing.
"""

import errno
import os
import sys
import time
from pathlib import Path

from hardware_guard_ros.cli import main


def failing(call, orders):
    def wrapped(descriptor, *arguments):
        if Path(f"/proc/self/fd/{descriptor}").readlink().suffix == ".jsonl":
            if (orders / "read-only").exists():
                raise OSError(errno.EROFS, os.strerror(errno.EROFS))
            while call.__name__ == "fdatasync" and (orders / "slow").exists():
                time.sleep(0.01)
        return call(descriptor, *arguments)

    return wrapped


if __name__ == "__main__":
    orders = Path(sys.argv.pop(1))
    for name in ("write", "fdatasync", "ftruncate"):
        setattr(os, name, failing(getattr(os, name), orders))
    main()
