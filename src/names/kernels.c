#include "names/kernels.h"

#include <strings.h>

#include "base/text.h"
#include "names/fits.h"

/* In each table, the first row that fits applies. */
/* clang-format off */
static const struct {
    const char *type; /* TensorFlow's */
    const char *spellings;
    enum direction direction;
} copies[] = {
    {"MemcpyHToD", "(?i)*H2D*|*HtoD*|*HostToDevice*|*HOST_TO_DEVICE*", DIRECTION_TO_DEVICE},
    {"MemcpyDToH", "(?i)*D2H*|*DtoH*|*DeviceToHost*|*DEVICE_TO_HOST*", DIRECTION_TO_HOST},
    {"MemcpyDToD", NULL,                                               DIRECTION_AMONG_DEVICES},
    {"MemcpyHToH", NULL,                                               DIRECTION_AMONG_DEVICES},
};

/* A library's name for a kernel often says which units it uses. One of Triton's, or the user's own, does not. */
static const struct {
    enum answer answer;
    const char *names;
} tensor_cores[] = {
    {ANSWER_NO,  "*ffma*"},
    {ANSWER_YES, "*16816*|*1688*|*h884*|*s884*|*i16832*|*i8816*"},                   /* the instruction's tile */
    {ANSWER_YES, "*hmma*|*xmma_*|*gmma*|*wmma*|*tensorop*|*nvjet*"},                 /* NVIDIA's matmuls */
    {ANSWER_YES, "*_MI16x16*|*_MI32x32*|*mfma*|*_xdl*|*Xdl*"},                       /* AMD's */
    {ANSWER_YES, "*flash_fwd*|*flash_bwd*|*fmha*|*Fmha*|*_sdpa_*"},                  /* attention */
    {ANSWER_YES, "*conv1x1*|*conv2d_c1_k1*|*dgrad_1x1_stride_2x2*|*direct_group*|*first_layer_wgrad_kernel*"},
    {ANSWER_NO,  "*simt*|*_sgemm_*|*_scudnn_*"},                                     /* matmuls on the plain units */
    {ANSWER_NO,  "*elementwise*|*Eigen*|*Philox*|*multi_tensor_apply*"},
    {ANSWER_NO,  "*reduce_kernel*|*_bn_*|*::bn_*|*norm_kernel*|*oftmax*|*pool*"},
    {ANSWER_NO,  "*Transpose*|*transpose*|*CatArray*|*nccl*|*rccl*"},                /* only move data */
};
/* clang-format on */

static const char narrow_types[] = "*f16*|*F16*|*fp16*|*half*|*Half*|*bfloat16*|*BFloat16*|*f8e*|*h884*|*h1688*";
static const char wide_types[] = "*float*|*f32*|*sgemm*|*scudnn*";

enum direction copy_direction(const char *name)
{
    /* Kernels have names such as memcpy32_post and copy_fusion. */
    if (!name_fits(name, "Memcpy*|MEMCPY*|CopyDevice*|CopyHost*|dma_request*"))
        return DIRECTION_NONE;
    for (size_t i = 0; i < COUNT(copies); i++)
        if (name_fits(name, copies[i].spellings))
            return copies[i].direction;
    return DIRECTION_AMONG_DEVICES;
}

enum direction op_copy_direction(const struct op *op)
{
    return copy_direction(op->expression) ? copy_direction(op->expression) : copy_direction(base_name(op->name));
}

bool op_copies_pageable(const struct op *op)
{
    return op_copy_direction(op) && (name_fits(op->expression, "*Pageable*") || name_fits(op->name, "*Pageable*"));
}

const char *copy_type(const char *name)
{
    for (size_t i = 0; i < COUNT(copies); i++)
        if (strncasecmp(name, copies[i].type, strlen(copies[i].type)) == 0)
            return copies[i].type;
    return NULL;
}

bool is_fill(const char *name)
{
    return name_fits(name, "(?i)memset*");
}

enum answer uses_tensor_cores(const char *name, const struct op *op)
{
    for (size_t i = 0; i < COUNT(tensor_cores); i++)
        if (name_fits(name, tensor_cores[i].names))
            return tensor_cores[i].answer;
    return op && name_fits(op->category, "loop fusion|input fusion") ? ANSWER_NO : ANSWER_UNSURE;
}

bool uses_tf32(const char *name)
{
    return name_fits(name, "*tf32*|*s1688*");
}

bool is_plain_fp32_matmul(const char *name)
{
    return name_fits(name, "*sgemm*|*scudnn*|*_engine<float*|*_ffma*") && !name_fits(name, narrow_types) &&
           !uses_tf32(name) && uses_tensor_cores(name, NULL) != ANSWER_YES;
}

int kernel_generation(const char *name)
{
    if (name_fits(name, "ampere_*|sm80_*|sm86_*|sm89_*"))
        return 8;
    return name_fits(name, "volta_*|turing_*|sm70_*|sm75_*") ? 7 : 0;
}

enum answer op_is_narrow(const struct op *op)
{
    if ((op->cost.basis == COST_COMPUTED && op->cost.precision >= PRECISION_HALF) ||
        name_fits(op->shape, narrow_types) || name_fits(op->expression, narrow_types) ||
        (!*op->program && name_fits(op->name, narrow_types)))
        return ANSWER_YES;
    return *op->shape || *op->expression || name_fits(op->name, wide_types) ? ANSWER_NO : ANSWER_UNSURE;
}
