"""The process in which `collect` reads a batch of files."""

import gc
import os
import sys

import msgspec

from thinkroom.agents.readers import read_log


def main() -> None:
    """Read a list of paths from standard input, and write their logs to standard output, both in MessagePack."""
    gc.disable()  # the records hold no cycles, so looking for them is wasted time
    paths = msgspec.msgpack.decode(sys.stdin.buffer.read(), type=list[bytes])
    logs = [read_log(os.fsdecode(path)) for path in paths]
    sys.stdout.buffer.write(msgspec.msgpack.encode(logs))


if __name__ == "__main__":
    main()
