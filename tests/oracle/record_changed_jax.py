"""Records changed_jobs.py's pairs with JAX, for compare_what_if.py. A rank is a CPU device."""

import functools
import os
import pathlib
import time
from collections.abc import Callable

import jax
import jax.numpy as jnp
from changed_jobs import BATCH, RANK_0_MS, WARM_UP_STEPS, WIDTH, Job, loader, pause, wanted_captures
from jax.sharding import NamedSharding, PartitionSpec


def train(weights: jax.Array, rows: jax.Array) -> jax.Array:
    with jax.named_scope("project"):
        product = rows @ weights
    batch = jax.lax.optimization_barrier(product)[:BATCH]
    return jax.grad(lambda layer: jnp.tanh(batch @ layer).sum())(weights)[0]


def pause_device(milliseconds: float, name: str) -> Callable[[jax.Array], jax.Array]:
    def sleep(values: jax.Array) -> jax.Array:
        time.sleep(milliseconds / 1000)
        return values

    def call_back(values: jax.Array) -> jax.Array:
        with jax.named_scope(name):
            return jax.pure_callback(sleep, values, values)

    return call_back


@functools.cache
def step_of(job: Job) -> Callable[[], jax.Array]:
    def train_rank(weights: jax.Array, rows: jax.Array) -> jax.Array:
        pauses = [pause_device(RANK_0_MS, "only_rank_0"), pause_device(job.late_ms, "only_rank_1")]
        gradient = jax.lax.switch(jax.lax.axis_index("ranks"), pauses, train(weights, rows))
        return jax.lax.psum(gradient, "ranks")

    arrays, program = [jnp.ones((WIDTH, WIDTH)), jnp.ones((job.rows, WIDTH))], jax.jit(train)
    if job.late_ms:
        mesh, whole = jax.sharding.Mesh(jax.devices(), ("ranks",)), PartitionSpec()
        arrays = jax.device_put(arrays, NamedSharding(mesh, whole))
        program = jax.jit(
            jax.shard_map(train_rank, mesh=mesh, in_specs=whole, out_specs=whole, check_vma=False)
        )
    return lambda: program(*arrays)


def record(job: Job, steps: int, folder: pathlib.Path) -> None:
    run_step, options = step_of(job), jax.profiler.ProfileOptions()
    options.python_tracer_level = 0
    for _ in range(WARM_UP_STEPS):
        run_step().block_until_ready()
    with jax.profiler.trace(folder, profiler_options=options):
        next_batch = loader(job, steps, jax.profiler.TraceAnnotation)
        for number in range(steps):
            with jax.profiler.StepTraceAnnotation("train", step_num=number):
                next_batch()
                run_step().block_until_ready()
                pause(job.log_ms, "write_log", jax.profiler.TraceAnnotation)


if __name__ == "__main__":
    os.environ["XLA_FLAGS"] = "--xla_cpu_multi_thread_eigen=false"
    os.environ["PJRT_NPROC"] = "1"
    jax.config.update("jax_platforms", "cpu")
    jax.config.update("jax_num_cpu_devices", 2)
    jax.config.update("jax_hlo_source_file_canonicalization_regex", ".*/")
    step_count, captures = wanted_captures()
    for place, wanted in captures:
        record(wanted, step_count, place)
