#include "names/comm_kernels.h"

#include <ctype.h>
#include <stdlib.h>

#include "base/alloc.h"
#include "base/text.h"
#include "names/fits.h"

/* The first that fits applies. Forks move kernels between namespaces, so one is asked for only of a common name. */
/* clang-format off */
static const struct {
    const char *namespaces, *functions;
    enum collective_kind kind;
} kernels[] = {
    /* vLLM and its copies, QuickReduce, aiter */
    {NULL, "cross_device_reduce_*|allreduce_prototype_*",                                     COLLECTIVE_ALL_REDUCE},
    {NULL, "reduce_scatter_cross_device_store",                                               COLLECTIVE_REDUCE_SCATTER},
    /* TensorRT-LLM, FlashInfer */
    {NULL, "allreduce_fusion_kernel*|moereduce_allreduce_*|moefinalize_allreduce_*",          COLLECTIVE_ALL_REDUCE},
    {NULL, "(?i)oneShotAllReduce*|twoShotAllReduce*|allreduce_kernel",                        COLLECTIVE_ALL_REDUCE},
    {NULL, "moeAllToAllKernel|moeA2ADispatchKernel|moeA2ACombineKernel|ulysses_a2a_kernel",   COLLECTIVE_ALL_TO_ALL},
    {NULL, "allgather_kernel",                                                                COLLECTIVE_ALL_GATHER},
    {NULL, "reducescatter_kernel",                                                            COLLECTIVE_REDUCE_SCATTER},
    /* PyTorch's symmetric memory */
    {NULL, "one_shot_all_reduce_kernel*|two_shot_all_reduce_kernel*",                         COLLECTIVE_ALL_REDUCE},
    {NULL, "multimem_all_reduce_kernel|multimem_one_shot_*",                                  COLLECTIVE_ALL_REDUCE},
    {NULL, "multimem_all_gather_kernel",                                                      COLLECTIVE_ALL_GATHER},
    {"*symmetric_memory::*",  "barrier_kernel|put_signal_kernel|wait_signal_kernel",          COLLECTIVE_OTHER},
    {"*nvshmem_extension::*", "allToAllV*|exchangeSplitAndOffset*",                           COLLECTIVE_ALL_TO_ALL},
    /* DeepEP */
    {"*intranode::*|*internode::*|*internode_ll::*",
           "dispatch|combine|notify_dispatch|cached_notify*|barrier",                         COLLECTIVE_ALL_TO_ALL},
    {"*elastic::*", "dispatch_impl|combine_impl|hybrid_*",                                    COLLECTIVE_ALL_TO_ALL},
    /* NVSHMEM */
    {"*_on_stream_kernel*", "*reducescatter*",                                                COLLECTIVE_REDUCE_SCATTER},
    {"*_on_stream_kernel*", "*rdxn*",                                                         COLLECTIVE_ALL_REDUCE},
    {"*_on_stream_kernel*", "*fcollect*",                                                     COLLECTIVE_ALL_GATHER},
    {"*_on_stream_kernel*", "*alltoall*",                                                     COLLECTIVE_ALL_TO_ALL},
    {"*_on_stream_kernel*", "*broadcast*",                                                    COLLECTIVE_BROADCAST},
    {"*_on_stream_kernel*", "*barrier*|*sync*",                                               COLLECTIVE_OTHER},
    {NULL, "nvshmemi_proxy_rma_*",                                                            COLLECTIVE_OTHER},
    /* MSCCL++, oneCCL */
    {"*mscclpp::*", "allreduce*",                                                             COLLECTIVE_ALL_REDUCE},
    {"*mscclpp::*", "allgather*",                                                             COLLECTIVE_ALL_GATHER},
    {"*mscclpp::*", "executionKernel",                                                        COLLECTIVE_OTHER},
    {NULL, "oneccl_*",                                                                        COLLECTIVE_OTHER},
};
/* clang-format on */

static void add_part(struct kernel_function *function, const char *part, size_t length)
{
    size_t used = strlen(function->qualified);

    if (used + strlen("::") + length >= sizeof function->qualified)
        return;
    function->own = used ? used + strlen("::") : 0;
    memcpy(stpcpy(function->qualified + used, used ? "::" : ""), part, length);
    function->qualified[function->own + length] = '\0';
}

/* "_ZN5aiter6kernelI...": each part follows its length. */
static void read_mangled(struct kernel_function *function, const char *at)
{
    bool is_nested = *at == 'N';

    for (at += is_nested; isdigit((unsigned char)at[*at == 'L']);) {
        char *part;
        size_t length = strtoul(at + (*at == 'L'), &part, 10);

        length = strnlen(part, MIN(length, sizeof function->qualified));
        add_part(function, part, length);
        at = is_nested ? part + length : "";
    }
}

struct kernel_function kernel_function_of(const char *name)
{
    static const char anonymous[] = "(anonymous namespace)";
    struct kernel_function function = {"", 0};

    if (starts_with(name, "_Z")) {
        read_mangled(&function, name + strlen("_Z"));
        return function;
    }
    for (const char *at = name + (starts_with(name, "void ") ? strlen("void ") : 0); at;) {
        size_t length = starts_with(at, anonymous) ? strlen(anonymous) : strcspn(at, ":<( ");

        add_part(&function, at, length);
        at = starts_with(at + length, "::") ? at + length + strlen("::") : NULL;
    }
    return function;
}

/* PyTorch's two-shot kernel stops after its first shot if its fourth template argument is true. */
static bool only_scatters(const char *name)
{
    const char *at = strstr(name, "two_shot_all_reduce_kernel<");

    for (int commas = 0; at && commas < 3; commas++)
        at = strpbrk(at + 1, ",(");
    return at && starts_with(at, ", true");
}

enum collective_kind library_kernel_kind(const char *name)
{
    struct kernel_function function = kernel_function_of(name);

    /* A path of scopes is no function. */
    if (strchr(function.qualified, '/'))
        return COLLECTIVE_NONE;
    for (size_t i = 0; i < COUNT(kernels); i++)
        if ((!kernels[i].namespaces || name_fits(function.qualified, kernels[i].namespaces)) &&
            name_fits(function.qualified + function.own, kernels[i].functions))
            return only_scatters(name) ? COLLECTIVE_REDUCE_SCATTER : kernels[i].kind;
    return COLLECTIVE_NONE;
}
