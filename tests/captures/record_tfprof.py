#!/usr/bin/env python3
"""Record the tfprof fixtures beside this script (pip install tensorflow).

A dense layer of 64 x 32 weights and 32 biases is applied to 16 rows, for three steps.
"""

import tensorflow.compat.v1 as tf
from publish import save


def dense(rows: tf.Tensor) -> tf.Tensor:
    with tf.variable_scope("dense"):
        weights = tf.get_variable("weights", [64, 32])
        return tf.nn.relu(tf.matmul(rows, weights) + tf.get_variable("biases", [32]))


def main() -> None:
    tf.disable_eager_execution()
    rows = tf.placeholder(tf.float32, [16, 64])
    loss = tf.reduce_sum(dense(rows))
    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        profiler = tf.profiler.Profiler(session.graph)
        save("tfprof-untraced", profiler.serialize_to_string())
        for step in range(3):
            metadata = tf.RunMetadata()
            options = tf.RunOptions(trace_level=tf.RunOptions.FULL_TRACE)
            session.run(loss, {rows: [[1.0] * 64] * 16}, options=options, run_metadata=metadata)
            profiler.add_step(step, metadata)
        save("tfprof", profiler.serialize_to_string())


if __name__ == "__main__":
    main()
