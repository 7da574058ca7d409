"""Runs the benchmarks, prints two tables, and keeps the samples and a plot in bench/results/."""

import argparse
import json
import time
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest

from bench import report

PARTS = ("stops", "calls", "plans", "interfaces", "scale", "console", "collisions")

parser = argparse.ArgumentParser(prog="make bench ARGS=...")
parser.add_argument("parts", nargs="*", help=f"some of {', '.join(PARTS)}; default: all")
parser.add_argument("--rounds", type=int, default=200)
arguments = parser.parse_args()
if unknown := set(arguments.parts) - set(PARTS):
    parser.error(f"no part is named {unknown.pop()}")

results = Path(__file__).with_name("results")
results.mkdir(exist_ok=True)
every = {}
print("| Measure | Median | 99th percentile | Samples |\n|---|---|---|---|")
for part in arguments.parts or PARTS:
    try:
        samples = import_module(f"bench.{part}").measure(arguments.rounds)
    except pytest.skip.Exception as skipped:
        samples = {f"{part}: {skipped.msg}": []}
    (results / f"{time.strftime('%Y%m%d-%H%M%S')}-{part}.json").write_text(json.dumps(samples))
    every |= samples
    for name, values in sorted(samples.items()):
        middle = f"{np.median(values):.4g}" if values else "not run"
        tail = f"{np.percentile(values, 99):.3g}" if len(values) >= 100 else ""
        print(f"| {name} | {middle} | {tail} | {len(values)} |", flush=True)
print(f"\n{report.write(every, results / 'targets.png')}")
