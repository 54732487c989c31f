#include "analysis/findings/cures.h"

/* A framework with no words of its own gets those for none. */
/* clang-format off */
static const char *const cures[CURES][CALLER_NONE + 1] = {
    [CURE_INPUT] = {
        [CALLER_NONE] = "load it ahead, and in parallel",
        [CALLER_TENSORFLOW] = "run the pipeline's slowest stage in parallel, and end it with prefetch()",
        [CALLER_JAX] = "load the next batch on another thread while the step runs",
        [CALLER_PYTORCH] = "load it ahead in other processes, as DataLoader's num_workers does",
    },
    [CURE_COPY_AHEAD] = {
        [CALLER_NONE] = "copy the next batch during the step",
        [CALLER_TENSORFLOW] = "end the pipeline with prefetch_to_device()",
        [CALLER_JAX] = "call jax.device_put on the next batch during the step",
        [CALLER_PYTORCH] = "copy the next batch on a side stream during the step",
    },
    [CURE_PIN] = {
        [CALLER_NONE] = "pin the host's buffers, and copy them during other work",
        [CALLER_PYTORCH] = "use pin_memory=True and non_blocking=True",
    },
    [CURE_COMPILE] = {
        [CALLER_NONE] = "keep shapes and types fixed",
        [CALLER_TENSORFLOW] = "pass tensors of fixed shapes, or set reduce_retracing=True",
        [CALLER_JAX] = "keep shapes and static arguments fixed; JAX_EXPLAIN_CACHE_MISSES=1 says what changed",
        [CALLER_PYTORCH] = "keep shapes fixed or mark them dynamic; TORCH_LOGS=recompiles says what changed",
    },
    [CURE_CHECKPOINT] = {
        [CALLER_NONE] = "save asynchronously, or less often",
        [CALLER_TENSORFLOW] = "save less often, or set enable_async in CheckpointOptions",
        [CALLER_JAX] = "save less often, or with Orbax's asynchronous checkpointing",
        [CALLER_PYTORCH] = "save less often, or with torch.distributed.checkpoint.async_save",
    },
    [CURE_SYNC] = {
        [CALLER_NONE] = "read results less often",
        [CALLER_TENSORFLOW] = "call numpy() less often, or raise steps_per_execution",
        [CALLER_JAX] = "launch the next step before you read or block on this one's results",
        [CALLER_PYTORCH] = "call item(), cpu() and synchronize() less often",
    },
    [CURE_DISPATCH] = {
        [CALLER_NONE] = "launch fewer and larger kernels, or enlarge the batch",
        [CALLER_TENSORFLOW] = "use tf.function(jit_compile=True), or enlarge the batch",
        [CALLER_JAX] = "put more work into each jax.jit call, or enlarge the batch",
        [CALLER_PYTORCH] = "use CUDA graphs or torch.compile, or enlarge the batch",
    },
    [CURE_CPU_DISPATCH] = {
        [CALLER_NONE] = "run fewer and larger ops, or enlarge the batch",
        [CALLER_TENSORFLOW] = "use tf.function(jit_compile=True), or enlarge the batch",
        [CALLER_JAX] = "put more work into each jax.jit call, or enlarge the batch",
        [CALLER_PYTORCH] = "use torch.compile, or enlarge the batch",
    },
    [CURE_LAUNCH] = {
        [CALLER_NONE] = "give each launch more work",
        [CALLER_TENSORFLOW] = "use jit_compile=True, or raise steps_per_execution",
        [CALLER_JAX] = "give each jax.jit call more work, as with lax.scan over steps",
    },
    [CURE_DONATE] = {
        [CALLER_NONE] = "let the result reuse that argument's memory",
        [CALLER_JAX] = "donate it with donate_argnums",
    },
    [CURE_TF32] = {
        [CALLER_NONE] = "compute in tf32 or bf16",
        [CALLER_TENSORFLOW] = "enable tf32, or set the mixed_bfloat16 policy",
        [CALLER_JAX] = "lower jax_default_matmul_precision to tf32, or compute in bf16",
        [CALLER_PYTORCH] = "use bf16 autocast, or allow tf32 in torch.backends",
    },
    [CURE_FP16] = {
        [CALLER_NONE] = "compute in fp16",
        [CALLER_TENSORFLOW] = "set the mixed_float16 policy",
        [CALLER_PYTORCH] = "use fp16 autocast",
    },
    [CURE_LAYOUT] = {
        [CALLER_NONE] = "keep the data in the order in which it is next read",
        [CALLER_TENSORFLOW] = "try another data_format, or jit_compile=True",
        [CALLER_PYTORCH] = "avoid the contiguous(), reshape() or to() behind it, or use torch.compile",
    },
    [CURE_FUSE] = {
        [CALLER_NONE] = "fuse it with its neighbours, or enlarge the batch",
        [CALLER_TENSORFLOW] = "fuse it with jit_compile=True, or enlarge the batch",
        [CALLER_PYTORCH] = "fuse it with torch.compile, or enlarge the batch",
    },
};
/* clang-format on */

const char *cure_for(enum cure cure, enum caller framework)
{
    return cures[cure][framework] ? cures[cure][framework] : cures[cure][CALLER_NONE];
}
