/* kernels.h - what the name of a GPU's kernel or copy says. Those that communicate are in collectives.h. */
#ifndef NAMES_KERNELS_H
#define NAMES_KERNELS_H
#include "model/host.h"

/* Of a device's event, by any tracer's name for it, such as "MemcpyH2D" or "Memcpy DtoH (Device -> Pinned)". */
enum direction copy_direction(const char *name);
/* "MemcpyHToD" and so on, if the name is that of a copy among TensorFlow's ops; else NULL. */
const char *copy_type(const char *name);
/* Of an op that is a driver's copy. One that an operator launched has the copy's name for its expression. */
enum direction op_copy_direction(const struct op *op);
bool op_copies_pageable(const struct op *op);
bool is_fill(const char *name);

/* The op that launched the kernel may be NULL. */
enum answer uses_tensor_cores(const char *name, const struct op *op);
bool uses_tf32(const char *name);
/* A matmul or convolution in fp32 that uses no tensor cores. */
bool is_plain_fp32_matmul(const char *name);
/* The major compute capability that a library's kernel is named after, such as 7 of "volta_sgemm"; else 0. */
int kernel_generation(const char *name);
/* Whether it computes in 16 bits or fewer. */
enum answer op_is_narrow(const struct op *op);

#endif
