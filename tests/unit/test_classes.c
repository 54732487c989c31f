/* The classes and short names of kernels and ops: an example for each row of their tables. */
#include <stdlib.h>

#include "base/text.h"
#include "check.h"
#include "names/classes.h"
#include "names/ops.h"
#include "names/short_names.h"

#define ELEMENTWISE(functor)                                                                                           \
    "void at::native::vectorized_elementwise_kernel<4, at::native::" functor ", std::array<char*, 2ul> >(int)"

static struct arena arena;

/* clang-format off */
static const struct {
    const char *op_class, *short_name, *name;
} kernels[] = {
    {"collective",  "ncclDevKernel_AllGather_RING_LL", "ncclDevKernel_AllGather_RING_LL(ncclDevKernelArgsStorage<4096ul>)"},
    {"collective",  "cross_device_reduce_2stage", "_ZN5aiter26cross_device_reduce_2stageIDF16bLi8EEEvPNS_8RankDataE"},
    {"copy",        "reshape_and_cache_flash_kernel", "void vllm::reshape_and_cache_flash_kernel<float, (vllm::Kind)0>(float*)"},
    {"attention",   "FlashAttnBwdSm90", "void cutlass::device_kernel<flash::enable_sm90<flash::FlashAttnBwdSm90<gemm::Shape<1> > > >(P)"},
    {"attention",   "FmhaFwdKernel", "void ck_tile::kentry<ck_tile::gfx942_t, 2, ck_tile::FmhaFwdKernel<A> >(B) [clone .kd]"},
    {"attention",   "paged_attention_v2_reduce_kernel", "void vllm::paged_attention_v2_reduce_kernel<float, 128>(float*)"},
    {"attention",   "triton_tem_fused_flex_attention_0", "triton_tem_fused_flex_attention_0"},
    {"convolution", "triton_tem_fused_convolution_2", "triton_tem_fused_convolution_2"},
    {"convolution", "ImplicitGemmConvolution", "_ZN7cutlass6KernelINS_4conv6kernel23ImplicitGemmConvolutionILi64EEEEEvNT_6ParamsE"},
    {"convolution", "sm80_dgrad_gemm_tf32f32_f32_nhwc_64x64x32", "sm80_xmma_dgrad_implicit_gemm_tf32f32_f32_nhwc_tilesize64x64x32_stage5"},
    {"routing",     "topkGatingSoftmax", "void vllm::moe::topkGatingSoftmax<8, 64>(float const*)"},
    {"matmul",      "tensile_gemm_NT_HHS_MT64x64x32", "Cijk_Ailk_Bjlk_HHS_BH_MT64x64x32_MI16x16x16x1_SE_K1.kd"},
    {"matmul",      "kernel", "std::enable_if<!(false), void>::type internal::gemvx::kernel<int, float>(Params<float>)"},
    {"matmul",      "gemm_fusion_dot_6", "gemm_fusion_dot_6.kd"},
    {"matmul",      "triton_tem_fused_mm_1", "triton_tem_fused_mm_1"},
    {"norm",        "Rmsnorm2dFwd", "_ZN7ck_tile6kentryILi1ENS_12Rmsnorm2dFwdINS_8PipelineEEEEEvDpT1_"},
    {"norm",        "triton_per_fused_native_layer_norm_0", "triton_per_fused_native_layer_norm_0"},
    {"elementwise", "rotary_embedding_kernel", "void vllm::rotary_embedding_kernel<float, true>(long const*)"},
    {"embedding",   "embedding_backward_feature_kernel", "void (anonymous namespace)::embedding_backward_feature_kernel<float>(long*)"},
    {"elementwise", "fast_hadamard_transform_kernel", "void fast_hadamard_transform_kernel<Traits<128> >(HadamardParams)"},
    {"routing",     "get_dispatch_layout", "void deep_ep::layout::get_dispatch_layout<256>(long const*)"},
    {"optimizer",   "LAMBStage1Functor", "void multi_tensor_apply_kernel<TensorListMetadata<4>, LAMBStage1Functor<float> >(int)"},
    {"elementwise", "BinaryOpListFunctor<divides>", "void multi_tensor_apply_kernel<Metadata<2>, BinaryOpListFunctor<float>, std::divides<float> >(int)"},
    {"elementwise", "bfloat16_copy_kernel_cuda", ELEMENTWISE("bfloat16_copy_kernel_cuda(at::TensorIteratorBase&)::{lambda(float)#1}")},
    {"copy",        "direct_copy_kernel_cuda", ELEMENTWISE("direct_copy_kernel_cuda(at::TensorIteratorBase&)::{lambda()#3}")},
    {"elementwise", "launch_clamp_scalar", ELEMENTWISE("launch_clamp_scalar(at::TensorIteratorBase&, ClampOp)::{lambda()#1}")},
    {"elementwise", "MulFunctor", ELEMENTWISE("AUnaryFunctor<float, float, binary_internal::MulFunctor<float> >")},
    {"elementwise", "act_and_mul_kernel<gelu>", "_ZN3hip18act_and_mul_kernelI6__halfTnPFT_RKS2_EXadL_Z4geluIS1_ES2_S4_EEEEvPS2_"},
    {"elementwise", "triton_poi_fused__to_copy_convolution_3", "triton_poi_fused__to_copy_convolution_3"},
    {"reduction",   "triton_red_fused_sum_1", "triton_red_fused_sum_1"},
    {"reduction",   "NormTwoOps", "void at::native::reduce_kernel<512, 1, ReduceOp<float, NormTwoOps<float>, 4> >(int)"},
    {"reduction",   "cunn_SoftMaxForward<LogSoftMaxForwardEpilogue>", "void cunn_SoftMaxForward<4, float, LogSoftMaxForwardEpilogue>(float*)"},
    {"reduction",   "wrapped_scan_config", "void rocprim::trampoline_kernel<rocprim::wrapped_scan_config<default_config, long> >(int)"},
    {"reduction",   "input_reduce_fusion_2", "input_reduce_fusion_2"},
    {"copy",        "Memset (Device)", "Memset (Device)"},
    {"other",       "step", "step(float*, GemmParams)"},
    {"other",       "unfinished", "void unfinished<Thing<"},
    {"other",       "_Z999x", "_Z999x"},
    {"other",       "", ""},
};

static const struct {
    const char *op_class, *name, *category, *provenance, *expression;
} ops[] = {
    {"matmul",      "fusion.1", "convolution fusion", "jit(f)/mlp/dot_general[dimensions=a/b]:", ""},
    {"convolution", "fusion.1", "convolution fusion", "jit(f)/conv_general_dilated:", ""},
    {"matmul",      "gemm_fusion_dot.6", "custom fusion", "jit(f)/transpose:", ""},
    {"matmul",      "ynn_fusion", "custom fusion", "jit(f)/dot_general:", ""},
    {"reduction",   "loop_reduce_fusion", "loop fusion", "jit(f)/dot_general:", ""},
    {"reduction",   "fusion.2", "loop fusion", "jit(f)/reduce_sum:", ""},
    {"elementwise", "fusion.3", "loop fusion", "jit(f)/attention/dot_general:", ""},
    {"embedding",   "fusion.4", "loop fusion", "jit(f)/token_embedder/jit(_take)/gather:", ""},
    {"copy",        "input_transpose_fusion", "input fusion", "jit(f)/conv_general_dilated:", ""},
    {"collective",  "async-collective-start", "custom fusion", "", ""},
    {"collective",  "all-reduce.1", "all-reduce", "", ""},
    {"matmul",      "custom-call.1", "custom-call", "", "%c = f32[] custom-call(), custom_call_target=\"__cublas$gemm\""},
    {"attention",   "custom-call.2", "custom-call", "", "%c = f32[] custom-call(), custom_call_target=\"__cudnn$fmhaSoftmax\""},
    {"attention",   "splash_mha_fwd.1", "custom-call", "jit(f)/pallas_call:", ""},
    {"matmul",      "dot.1", "dot", "", ""},
    {"norm",        "bn.1", "batch-norm-training", "", ""},
    {"reduction",   "sort.1", "sort", "", ""},
    {"copy",        "update.1", "dynamic-update-slice", "", ""},
    {"elementwise", "add.1", "non-fusion elementwise", "", ""},
    {"other",       "while.1", "while", "", ""},
    {"matmul",      "aten::addmm", "aten::addmm", "addmm:", ""},
    {"reduction",   "aten::mean", "aten::mean", "mean:", ""},
    {"copy",        "aten::cat", "aten::cat", "cat:", ""},
    {"elementwise", "aten::add_", "aten::add_", "add_:", ""},
    {"optimizer",   "aten::add_", "aten::add_", "Optimizer.step#SGD.step/add_:", ""},
    {"norm",        "bn/FusedBatchNormV3", "FusedBatchNormV3", "", ""},
};
/* clang-format on */

static void kernels_have_classes_and_short_names(void **state)
{
    for (size_t i = 0; i < COUNT(kernels); i++) {
        assert_string_equal(kernel_short_name(kernels[i].name, &arena), kernels[i].short_name);
        if (!equals(class_names[class_of_name(kernels[i].name)], kernels[i].op_class))
            fail_msg("%s is no %s", kernels[i].name, class_names[class_of_name(kernels[i].name)]);
    }
}

static void ops_have_classes(void **state)
{
    for (size_t i = 0; i < COUNT(ops); i++) {
        struct op op = op_blank(ops[i].name);

        op.category = ops[i].category;
        op.provenance = ops[i].provenance;
        op.expression = ops[i].expression;
        op_classify(&op, &arena);
        if (!equals(class_names[op.op_class], ops[i].op_class))
            fail_msg("%s is no %s", op.name, class_names[op.op_class]);
    }
}

static void names_that_differ_only_in_the_middle_stay_apart(void **state)
{
    const char *one =
                   kernel_short_name("triton_poi_fused_add_clone_mean_mul_sigmoid_rsqrt_scaled_quant_zeros_4", &arena),
               *other =
                   kernel_short_name("triton_poi_fused_add_clone_mean_mul_tanh_rsqrt_scaled_quant_zeros_4", &arena);

    assert_int_equal(strlen(one), LONGEST_SHORT_NAME);
    assert_true(starts_with(one, "triton_poi_add") && ends_with(one, "zeros_4"));
    assert_string_not_equal(one, other);
}

static void a_cut_leaves_characters_whole(void **state)
{
    for (const char *at = kernel_short_name("éééééééééééééééééééééééééééééééééééééééx", &arena); *at;)
        assert_int_not_equal(text_decode(&at), TEXT_INVALID);
}

static void only_kernels_are_shortened_among_other_names(void **state)
{
    static const char *const kept[] = {"jit(f)", "aten::mm [8944,1024]x[1024,2816] in Linear_17, backward",
                                       "execute_8192_context_9(sq8155sk9000)_generation_37(sq37sk34489)",
                                       "Ops run far below their roofs, most of all sm90_xmma_gemm: try larger tiles.",
                                       "torch::autograd::CppNode<SplitLookupFunction_rowwise_adagrad_Op>"};

    for (size_t i = 0; i < COUNT(kept); i++)
        assert_ptr_equal(op_short_name(kept[i], &arena), kept[i]);
    assert_string_equal(
        op_short_name("dense/Cast/void Eigen::EigenMetaKernel<TensorAssignOp<A, TensorConversionOp<B> > >(int)",
                      &arena),
        "dense/Cast/TensorConversionOp");
}

/* Tracers cut names off anywhere. Each copy is exactly as long as its text, for the sanitizers to watch. */
static void any_start_of_a_name_has_a_short_one(void **state)
{
    for (size_t i = 0; i < COUNT(kernels); i++) {
        for (size_t length = 1; length < strlen(kernels[i].name); length++) {
            char *start = strndup(kernels[i].name, length);

            assert_in_range(strlen(kernel_short_name(start, &arena)), 1, LONGEST_SHORT_NAME);
            assert_in_range(class_of_name(start), CLASS_OTHER, CLASS_COUNT - 1);
            free(start);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(kernels_have_classes_and_short_names),
        cmocka_unit_test(ops_have_classes),
        cmocka_unit_test(names_that_differ_only_in_the_middle_stay_apart),
        cmocka_unit_test(a_cut_leaves_characters_whole),
        cmocka_unit_test(only_kernels_are_shortened_among_other_names),
        cmocka_unit_test(any_start_of_a_name_has_a_short_one),
    };
    int failed = cmocka_run_group_tests(tests, NULL, NULL);

    arena_free(&arena);
    return failed;
}
