"""Sweeps on a Dask cluster of two processes on this machine: python dask_sweep.py DATA"""

import sys

import joblib
from distributed import Client, LocalCluster

import spikemotion as sm

if __name__ == "__main__":
    with (
        LocalCluster(
            n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
        ) as cluster,
        Client(cluster),
        joblib.parallel_config(backend="dask"),
    ):
        vary = {"target_time": [0.55, 0.75]}
        print(sm.sweep(sys.argv[1], vary, "two-stream-frame-subtraction", step=2, filters=16))
