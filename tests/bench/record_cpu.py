#!/usr/bin/env python3
"""Record a JAX capture of over a million events on the CPU: the demo's model, made tiny."""

import pathlib
import shutil
import sys
import tempfile

import jax
import jax.numpy as jnp

sys.path.insert(0, str(pathlib.Path(__file__).resolve().parents[2] / "data"))
import record_demo as model

STEPS = 1500


def main() -> None:
    model.WIDTH, model.VOCABULARY, model.BATCH = 32, 64, 1
    weights, tokens = model.initial_weights(), jnp.zeros((1, 17), int)
    with tempfile.TemporaryDirectory() as logdir:
        with jax.profiler.trace(logdir):
            for step in range(STEPS):
                with jax.profiler.StepTraceAnnotation("train", step_num=step):
                    weights, loss = model.train_step(weights, tokens)
                    loss.block_until_ready()
        pathlib.Path(sys.argv[1]).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(next(pathlib.Path(logdir).rglob("*.xplane.pb")), sys.argv[1])


if __name__ == "__main__":
    main()
