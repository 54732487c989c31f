#!/usr/bin/env python3
"""Record the JAX fixtures that have one fault each, or none (pip install jax): see faults.py."""

import multiprocessing
import tempfile
import time

import jax
import jax.numpy as jnp
import numpy as np
from faults import DELAY_SECONDS, RECOMPILE_STEP, STEPS, Stopwatch, free_port
from jax.sharding import NamedSharding, PartitionSpec
from publish import only_file, save


@jax.jit
def train_step(rows: jax.Array, weights: jax.Array) -> jax.Array:
    return jnp.tanh(rows @ weights).sum()


def record(fault: str, name: str) -> None:
    jax.config.update("jax_hlo_source_file_canonicalization_regex", ".*/")
    mesh = jax.sharding.Mesh(np.array(jax.devices()), ("data",))
    sharded, whole = (
        NamedSharding(mesh, PartitionSpec("data")),
        NamedSharding(mesh, PartitionSpec()),
    )
    rows, few, weights = (
        jax.make_array_from_process_local_data(how, np.ones((count, 600), "f"))
        for how, count in ((sharded, 600), (sharded, 8), (whole, 600))
    )
    watch, options = Stopwatch(), jax.profiler.ProfileOptions()
    options.python_tracer_level = 0
    with tempfile.TemporaryDirectory() as logdir:
        train_step(rows, weights).block_until_ready()
        with jax.profiler.trace(logdir, profiler_options=options):
            train_step(rows, weights).block_until_ready()
            for step in range(STEPS):
                with jax.profiler.StepTraceAnnotation("train", step_num=step):
                    for event, planted in (
                        ("load_batch", fault == "input"),
                        ("write_log", fault == "straggler" and jax.process_index() == 1),
                    ):
                        with jax.profiler.TraceAnnotation(event), watch.timing(planted):
                            time.sleep(DELAY_SECONDS * planted)
                    if fault == "recompile" and step == RECOMPILE_STEP:
                        with watch.timing(True):
                            train_step(few, weights).block_until_ready()
                    train_step(rows, weights).block_until_ready()
        save(f"{name}.xplane.pb", only_file(logdir, "*.xplane.pb"))
    watch.save(f"jax-{fault}")


def record_rank(rank: int, port: int) -> None:
    address = f"127.0.0.1:{port}"
    jax.distributed.initialize(address, 2, rank, coordinator_bind_address=address)
    record("straggler", f"jax-straggler/host{rank}")


def main() -> None:
    port, context = free_port(), multiprocessing.get_context("spawn")
    ranks = [context.Process(target=record_rank, args=(rank, port)) for rank in range(2)]
    for process in ranks:
        process.start()
    for process in ranks:
        process.join()
    for fault in ("healthy", "input", "recompile"):
        record(fault, f"jax-{fault}")


if __name__ == "__main__":
    main()
