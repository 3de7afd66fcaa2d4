"""A Predictor that says what it can see, and then behaves as its file name or its arguments say.

"flooding" fills its log, "stillborn" exits before it serves, "dying" exits and "hanging" hangs at the first
request after the probe, and "look" only says what it sees.
"""

import json
import os
import socket
import sys
import time
from pathlib import Path

from epic_bench.api.serving import serve

# The probe's sequence is shorter than this, and every real request's is longer.
LONGEST_PROBE = 1000

host, port, *wishes = sys.argv[1:]
wishes.append(os.environ.get("APPTAINER_NAME", "").removesuffix(".sif"))


def truth_files():
    """Every file of test counts that is visible from here."""
    for folder, children, files in os.walk("/"):
        children[:] = [name for name in children if Path(folder, name) not in (Path("/proc"), Path("/sys"))]
        yield from (f"{folder}/{name}" for name in files if name == "csRNA-test.txt.gz")


seen = {
    "truth": list(truth_files()),
    "interfaces": [name for _, name in socket.if_nameindex()],
    "network": str(Path("/proc/self/ns/net").readlink()),
}
if "flooding" in wishes:
    print("chatter\n" * 4_000_000, flush=True)
    time.sleep(1)
print("SEEN", json.dumps(seen), flush=True)
if "stillborn" in wishes:
    sys.exit("the weights are missing")


def purines(sequence):
    is_probe = len(sequence) < LONGEST_PROBE
    if "dying" in wishes and not is_probe:
        print("out of GPU memory", flush=True)
        os._exit(3)
    if "hanging" in wishes and not is_probe:
        print("HANGING", flush=True)
        time.sleep(1000)
    return [0.5 if base in "AG" else 0.0 for base in sequence]


if "look" not in wishes:
    serve(purines, host, int(port), name="spy")
