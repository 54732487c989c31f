#!/usr/bin/env python3
"""Record the JAX fixtures beside this script (pip install jax).

They have no step markers. A step waits INPUT_SECONDS for its batch, and every third is followed
by an evaluation, which is another program. Two devices sum their gradients.
"""

import os
import tempfile
import time

import numpy as np
from publish import only_file, save

os.environ["XLA_FLAGS"] = "--xla_force_host_platform_device_count=2"
import jax
import jax.numpy as jnp
from jax.sharding import NamedSharding, PartitionSpec

STEPS, INPUT_SECONDS, WIDTH = 9, 0.01, 256


def loss(weights: jax.Array, batch: jax.Array) -> jax.Array:
    return jnp.mean(jnp.tanh(batch @ weights) ** 2)


@jax.jit
def train_step(weights: jax.Array, batch: jax.Array) -> jax.Array:
    updated: jax.Array = weights - 0.1 * jax.grad(loss)(weights, batch)
    return updated


@jax.jit
def eval_step(weights: jax.Array, batch: jax.Array) -> jax.Array:
    return loss(weights, batch)


def load_batch(batch: jax.Array) -> jax.Array:
    time.sleep(INPUT_SECONDS)
    return batch


def main() -> None:
    jax.config.update("jax_hlo_source_file_canonicalization_regex", ".*/")
    mesh = jax.sharding.Mesh(np.array(jax.devices()), ("data",))
    batch = jax.device_put(np.ones((512, WIDTH), "f"), NamedSharding(mesh, PartitionSpec("data")))
    weights = jax.device_put(np.eye(WIDTH, dtype="f"), NamedSharding(mesh, PartitionSpec()))
    weights = train_step(train_step(weights, batch), batch)
    eval_step(weights, batch).block_until_ready()
    with tempfile.TemporaryDirectory() as logdir:
        with jax.profiler.trace(logdir):
            for step in range(STEPS):
                weights = train_step(weights, load_batch(batch)).block_until_ready()
                if step % 3 == 2:
                    eval_step(weights, batch).block_until_ready()
        save("jax-unmarked.xplane.pb", only_file(logdir, "*.xplane.pb"))


if __name__ == "__main__":
    main()
