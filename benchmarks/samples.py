"""How often a model takes each sample from nothing to green within a minute, the model's loading included.

usage: python benchmarks/samples.py RUNS [SAMPLE ...]    The model is chosen as for `xpshifu run`.
"""

import json
import subprocess
import sys
import tempfile
import time
from statistics import median

from xpshifu.task.create import sample_files, samples

XPSHIFU = [sys.executable, "-m", "xpshifu"]


def one_run(name):
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([*XPSHIFU, "new", folder, "--sample", name], check=True, capture_output=True)
        started = time.perf_counter()
        done = subprocess.run([*XPSHIFU, "run", folder, "--json", "--max-seconds", "60"], capture_output=True)
        if done.returncode > 1:
            sys.exit(done.stdout.decode())
        return json.loads(done.stdout) | {"seconds": time.perf_counter() - started}


print("| sample | green | seconds | calls | tokens in | tokens out |\n|---|---|---|---|---|---|")
for name in sys.argv[2:] or [name for name in samples() if "spec.md" in sample_files(name)]:
    runs = [one_run(name) for _ in range(int(sys.argv[1]))]
    green = [run for run in runs if run["status"] == "green"]
    medians = (
        f"{median(run[key] for run in green):.0f}" if green else ""
        for key in ("seconds", "calls", "tokens_in", "tokens_out")
    )
    print(f"| {name} | {len(green)} of {len(runs)} | {' | '.join(medians)} |", flush=True)
