"""A process that reads the files named on its input, and writes their logs to its output."""

import gc
import os
import sys

import msgspec

from thinkroom.agents.readers import read_log

if __name__ == "__main__":
    gc.disable()  # the records hold no cycles
    paths = msgspec.msgpack.decode(sys.stdin.buffer.read(), type=list[bytes])
    sys.stdout.buffer.write(msgspec.msgpack.encode([read_log(os.fsdecode(path)) for path in paths]))
