"""usage: job.py jax|tensorflow PORT WIDTH COUNTER

A training loop with a profiler server. It counts its steps in the file COUNTER, and at SIGUSR1
starts a trace of its own."""

import itertools
import mmap
import signal
import socket
import sys
import tempfile
from collections.abc import Callable


def jax_job(port: int, width: int) -> Callable[[int], None]:
    import jax
    import jax.numpy as jnp

    @jax.jit
    def train(weights: jax.Array) -> jax.Array:
        return weights - 0.01 * jax.grad(lambda w: jnp.tanh(w @ w).mean())(weights)

    start = jnp.ones((width, width))
    train(start).block_until_ready()
    jax.profiler.start_server(port)
    signal.signal(signal.SIGUSR1, lambda *_: jax.profiler.start_trace(tempfile.mkdtemp(dir=".")))

    def step(number: int) -> None:
        with jax.profiler.StepTraceAnnotation("train", step_num=number):
            train(start).block_until_ready()

    return step


def tensorflow_job(port: int, width: int) -> Callable[[int], None]:
    import tensorflow as tf

    train = tf.function(lambda w: w - 0.01 * tf.tanh(w @ w), jit_compile=True)
    start = tf.ones((width, width))
    train(start).numpy()
    tf.profiler.experimental.server.start(port)

    def step(number: int) -> None:
        with tf.profiler.experimental.Trace("train", step_num=number, _r=1):
            train(start).numpy()

    return step


def main() -> None:
    framework, port, width, counter = sys.argv[1:]
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        sys.exit("the server listens on every interface, so run this through frameworks.sh")
    step = {"jax": jax_job, "tensorflow": tensorflow_job}[framework](int(port), int(width))
    with open(counter, "r+b") as file:
        count = memoryview(mmap.mmap(file.fileno(), 8)).cast("q")
    for number in itertools.count():
        step(number)
        count[0] = number + 1


if __name__ == "__main__":
    main()
