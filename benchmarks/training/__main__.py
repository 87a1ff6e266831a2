"""Time our trainer beside its peers: python benchmarks/training [WORKLOAD...]

Every timing is a new process. "First" includes imports and compilation, with an empty numba cache, and "warm"
is the best of up to three more runs. A slow peer runs fewer epochs, and its time is scaled up.
"""

import json
import math
import os
import subprocess
import sys
import tempfile
import time

from workloads import NAMES, build

JAX_SETTINGS = {
    "grid": [
        {"chunk": 20, "pad_to": 10},
        {"chunk": 60, "pad_to": 10},
        {"chunk": 20, "pad_to": 2},
        {"chunk": 40, "pad_to": 2},
    ],
    "grid-points": [{"chunk": 5, "pad_to": 10}, {"chunk": 80, "pad_to": 2}],
    "grid-species": [{"chunk": 60, "pad_to": 10}, {"chunk": 40, "pad_to": 2}],
    "seeds": [{"chunk": 10}, {"chunk": 25}, {"chunk": 50}, {"chunk": 2, "form": "broadcast"}],
}
SINGLE = [{"chunk": 1}, {"chunk": 1, "form": "broadcast"}]
SLOW_PEERS = {"pytorch": 10, "autograd": 20, "scikit_learn": 10}  # each runs this fraction of the epochs


def measure(name, peer, settings):
    work = build(name)
    started = time.perf_counter()
    if peer == "jax":
        from with_jax import prepare
    else:
        import with_others

        prepare = getattr(with_others, peer)
    run = prepare(work, **settings)
    checksum, times = run(), [time.perf_counter() - started]
    while len(times) < 4 and sum(times[1:]) < 5:
        started = time.perf_counter()
        run()
        times.append(time.perf_counter() - started)
    skipped = min(times[1:]) * (SLOW_PEERS.get(peer, 1) - 1)
    checksum = checksum if peer in ("jax", "ours") else None
    return {"first": times[0] + skipped, "warm": min(times[1:]) + skipped, "checksum": checksum}


def in_new_process(name, peer, settings):
    with tempfile.TemporaryDirectory() as cache:
        command = [sys.executable, __file__, "--one", name, peer, json.dumps(settings)]
        printed = subprocess.check_output(command, env=os.environ | {"NUMBA_CACHE_DIR": cache})
    return json.loads(printed.splitlines()[-1])


def compare(name):
    entries = [("ours", {})] + [("whole_search", {})] * name.startswith("grid")
    entries += [("jax", settings) for settings in JAX_SETTINGS.get(name, SINGLE)]
    if "-" not in name:
        entries += [(peer, {"epochs": build(name).epochs[-1] // part}) for peer, part in SLOW_PEERS.items()]
    results = [in_new_process(name, *entry) for entry in entries]
    jax = [result for (peer, _), result in zip(entries, results) if peer == "jax"]
    if name.startswith("grid"):  # longer runs are chaotic, so round-off parts them
        assert all(math.isclose(r["checksum"], results[0]["checksum"], rel_tol=1e-9) for r in jax), (
            "JAX differs"
        )
    best = min(result["warm"] for result in jax)
    for (peer, settings), result in zip(entries, results):
        times = f"{result['warm']:.3g} | {result['first']:.3g} | {best / result['warm']:.2f}"
        print(f"| {NAMES[name]} | {peer} {settings or ''} | {times} |", flush=True)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--one"]:
        print(json.dumps(measure(*sys.argv[2:4], json.loads(sys.argv[4]))))
    else:
        print(
            "| work | trainer | warm, s | first, s | speed, best JAX = 1 |\n| --- | --- | --- | --- | --- |"
        )
        for workload in sys.argv[1:] or NAMES:
            compare(workload)
