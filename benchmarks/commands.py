"""What a `nerloom` command costs."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path
from typing import Any, NamedTuple

NERLOOM = str(Path(sys.executable).with_name("nerloom"))


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float
    """At the peak, in the largest of its processes."""


def cost(*words: object, **how: Any) -> Cost:
    """Runs the command under a small process of its own, since a child's peak memory counts its parent's."""
    command = [sys.executable, __file__, NERLOOM, *map(str, words)]
    done = subprocess.run(command, capture_output=True, text=True, **how)
    if done.returncode:
        raise RuntimeError(done.stderr)
    return Cost(*json.loads(done.stdout))


if __name__ == "__main__":
    started = time.perf_counter()
    _, status, usage = os.wait4(subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL).pid, 0)
    print(
        json.dumps([time.perf_counter() - started, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024])
    )
    sys.exit(status != 0)
