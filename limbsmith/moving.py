"""Renames a list of files, all of them or none, and then removes some.

`folder.py` runs this file as a process in a session of its own, so that nothing which stops
limbsmith, not even SIGKILL, stops it half way. So it imports only the standard library.
"""

import contextlib
import json
import os
import signal
import sys


def move(renames: list[list[str]], spare: list[str]) -> None:
    """No rename may replace a file, or it could not be undone."""
    done = []
    try:
        for source, place in renames:
            os.rename(source, place)
            done.append((source, place))
    except OSError:
        for source, place in reversed(done):
            os.rename(place, source)
        raise
    finally:
        for path in spare:
            with contextlib.suppress(OSError):
                os.unlink(path)


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    try:
        move(*json.load(sys.stdin))
    except OSError as error:
        sys.exit(str(error))
