"""A table in Parquet that is never held in memory: the time and memory of a fit, here and on Dask's workers.

    python benchmarks/out_of_core.py FOLDER [--rows 50000000] [--no-dask]

The folder is filled if it is empty. Fifty million rows take 8 GB of disk.
"""

import argparse
import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

FILE_ROWS, COLUMNS = 1_000_000, 20

READ = """
import glob, pyarrow.parquet as pq
def work():
    for path in glob.glob(folder + "/*.parquet"):
        pq.read_table(path, use_threads=False)
"""
FIT = """
import zlib, numpy as np, roughcut as rc
X = np.random.default_rng(0).random((60_000, 3))
rc.WeightedRuleClassifier().fit(X, X.sum(axis=1) + X[::-1, 0] > 2)  # Loads the compiled kernels.
def work():
    result = rc.fit(folder, "y", n_jobs=1, scheduler=scheduler)
    model = zlib.crc32(str(result.rules).encode())
    return {"rules": len(result.rules), "AUC": round(result.evaluation.auc, 4), "model": model}
"""
TIMED = """
import json, resource, time
started, used = time.perf_counter(), time.process_time()
found = work() or {}
figures = {"seconds": time.perf_counter() - started, "CPU seconds": time.process_time() - used}
figures["GB"] = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
print(json.dumps({name: round(own, 2) for name, own in figures.items()} | found))
"""


def write_files(folder: Path, n_rows: int) -> None:
    """Smooth effects beside sharp ones, and one pocket that is too rare to show in a sample."""
    folder.mkdir(parents=True, exist_ok=True)
    for number, start in enumerate(range(0, n_rows, FILE_ROWS)):
        rng = np.random.default_rng(number)
        X = rng.normal(size=(COLUMNS, min(FILE_ROWS, n_rows - start)))
        odds = [0.8, -0.6, 0.5] @ X[:3] + 1.5 * ((X[3] > 0.7) & (X[4] < 0)) + 1.0 * (abs(X[5]) > 1.5) - 2
        odds += 6 * ((X[6] > 2.3) & (X[7] < -2.3))
        y = (rng.random(X.shape[1]) < 1 / (1 + np.exp(-odds))).astype(np.int64)
        columns = {f"x{at}": values for at, values in enumerate(X)}
        pq.write_table(pa.table(columns | {"y": y}), folder / f"part-{number}.parquet")


def measured(code: str, folder: Path, scheduler: str | None = None) -> dict[str, float]:
    """In a process of its own, so that its memory is its own."""
    script = f"folder, scheduler = {str(folder)!r}, {scheduler!r}\n{code}{TIMED}"
    return json.loads(subprocess.run([sys.executable, "-c", script], stdout=subprocess.PIPE, check=True).stdout)


def load_kernels() -> None:
    exec(FIT, {})


def on_workers(folder: Path, n_workers: int) -> dict[str, float]:
    from distributed import Client, LocalCluster

    settings = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None, "silence_logs": 40}
    with LocalCluster(n_workers=n_workers, **settings) as cluster, Client(cluster) as client:
        client.run(load_kernels)
        return measured(FIT, folder, cluster.scheduler_address)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--rows", type=int, default=50_000_000)
    parser.add_argument("--no-dask", action="store_true")
    arguments = parser.parse_args()
    os.environ |= {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    if not any(arguments.folder.glob("*.parquet")):
        write_files(arguments.folder, arguments.rows)
    # The first reading fills the system's cache, as the fit will find it. Readings vary much, so the best counts.
    read = min((measured(READ, arguments.folder) for _ in range(5)), key=lambda own: own["seconds"])
    print("reading once", read, flush=True)
    fit = measured(FIT, arguments.folder)
    print("fit", fit, f"{fit['seconds'] / read['seconds']:.1f} readings", flush=True)
    if not arguments.no_dask:
        one, two = on_workers(arguments.folder, 1), on_workers(arguments.folder, 2)
        print("one worker", one, "\ntwo workers", two, f"{one['seconds'] / two['seconds']:.2f} times as fast")
        print("the same model:", fit["model"] == one["model"] == two["model"])


if __name__ == "__main__":
    main()
