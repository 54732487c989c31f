#!/usr/bin/env python3
"""Record the TensorFlow fixtures beside this script (pip install tensorflow-cpu).

Each has STEPS steps and one planted cause. Mapping one element sleeps MAP_SECONDS.
"""

import tempfile
import time
from collections.abc import Callable
from typing import Any

import numpy as np
import tensorflow as tf
from publish import only_file, save

STEPS, BATCH, MAP_SECONDS, WIDTH = 6, 4, 0.002, 1024

weights = tf.Variable(tf.random.normal((WIDTH, WIDTH), seed=0))


def slow_decode(index: Any) -> Any:
    time.sleep(MAP_SECONDS)
    return np.full(WIDTH, index, np.float32)


def batches() -> Any:
    elements = tf.data.Dataset.range(1000).map(
        lambda i: tf.numpy_function(slow_decode, [i], tf.float32)
    )
    options = tf.data.Options()
    options.autotune.enabled = False
    options.experimental_optimization.apply_default_optimizations = False
    options.experimental_optimization.inject_prefetch = False
    return elements.batch(BATCH).with_options(options)


def light_step(batch: Any) -> Any:
    return tf.reduce_sum(tf.matmul(batch, weights))


def heavy_step(batch: Any) -> Any:
    return tf.reduce_sum(tf.matmul(tf.tile(batch, (384, 1)), weights))


def record(name: str, step: Callable[[int], Any]) -> None:
    step(0)
    with tempfile.TemporaryDirectory() as logdir:
        with tf.profiler.experimental.Profile(logdir):
            for number in range(STEPS):
                with tf.profiler.experimental.Trace("train", step_num=number, _r=1):
                    step(number).numpy()
        save(f"{name}.xplane.pb", only_file(logdir, "*.xplane.pb"))


def record_pipeline(name: str, dataset: Any, step: Callable[[Any], Any]) -> None:
    iterator, function = iter(dataset), tf.function(step)
    record(name, lambda _: function(next(iterator)))


def record_retracing() -> None:
    """A Python number is part of a tf.function's signature, so each new one traces it again."""

    @tf.function
    def scaled(batch: Any, scale: int) -> Any:
        return light_step(batch) * scale

    steady, batch = tf.function(light_step), tf.ones((BATCH, WIDTH))
    record("tf-retracing", lambda number: scaled(batch, number) + steady(batch))


if __name__ == "__main__":
    record_pipeline("tf-slow-map", batches().prefetch(1), light_step)
    record_pipeline("tf-no-prefetch", batches(), heavy_step)
    record_pipeline("tf-prefetched", batches().prefetch(1), heavy_step)
    record_retracing()
