/* The tables of src/names/. A new row there gets an example here. */
#include <stdlib.h>

#include "base/message.h"
#include "base/text.h"
#include "check.h"
#include "model/op_message.h"
#include "names/calls.h"
#include "names/collectives.h"
#include "names/fits.h"
#include "names/iterators.h"
#include "names/kernels.h"
#include "names/markers.h"
#include "names/ops.h"
#include "names/scopes.h"
#include "names/serving.h"
#include "names/short_names.h"
#include "names/sources.h"

#define EXPECT(example, holds) expect(example, holds, #holds)

static struct arena arena;

static void expect(const char *example, bool holds, const char *claim)
{
    if (!holds)
        fail_msg("%s: %s", example, claim);
}

static struct op op_of(const char *name, const char *category, const char *expression)
{
    struct op op = op_blank(name);

    op.program = "jit_f(1)";
    op.category = category;
    op.expression = expression;
    op_classify(&op, &arena);
    return op;
}

static const char *text_of(struct slice slice)
{
    return arena_text(&arena, slice.start, slice.length);
}

static void a_pattern_is_open_only_at_a_star(void **state)
{
    assert_true(name_fits("copy", "call|copy") && name_fits("copy.1", "copy*") && name_fits("a-copy", "*copy"));
    assert_true(name_fits("a-copy.1", "x|*copy*") && name_fits("copy", "*copy") && name_fits("COPY", "(?i)x|*op*"));
    assert_false(name_fits("copy.1", "copy|*copy") || name_fits("a-copy", "copy|copy*") || name_fits("COPY", "copy"));
    assert_false(name_fits("opy", "*copy") || name_fits("", "copy*") || name_fits("", NULL));
    assert_true(name_fits("copy", "*") && name_fits("", "*") && name_fits("cocopy", "*copy*") &&
                name_fits("xy", "*y*"));
    assert_true(name_fits("a cOpY", "(?i)*Copy*"));
    assert_false(name_fits("a cop", "*copy*|*px*") || name_fits("a COP", "(?i)*copy*"));
}

static void ops_have_roles_and_phases(void **state)
{
    static const struct {
        const char *name, *category;
        enum op_role role;
        enum op_phase phase;
    } examples[] = {
        {"fusion.1", "loop fusion", ROLE_COMPUTE, PHASE_WHOLE},
        {"infeed.2", "infeed", ROLE_INFEED, PHASE_WHOLE},
        {"outfeed.2", "outfeed", ROLE_TRANSFER, PHASE_WHOLE},
        {"recv-done.1", "host recv-done", ROLE_TRANSFER, PHASE_DONE},
        {"edge_22_MatMul/MEMCPYDtoH", "MEMCPYDtoH", ROLE_TRANSFER, PHASE_WHOLE},
        {"while.3", "while", ROLE_CONTAINER, PHASE_WHOLE},
        {"fusion.4", "megacore fusion", ROLE_CONTAINER, PHASE_WHOLE},
        {"next", "IteratorGetNextAsOptional", ROLE_PIPELINE, PHASE_WHOLE},
        {"copy.5", "data formatting", ROLE_LAYOUT, PHASE_WHOLE},
        {"aten::copy_", "aten::copy_", ROLE_LAYOUT, PHASE_WHOLE},
        {"copy-start.6", "copy-start", ROLE_ASYNC_COPY, PHASE_START},
        {"slice-done.7", "async-done", ROLE_ASYNC_CALL, PHASE_DONE},
        {"all-gather-done.8", "async-done", ROLE_COLLECTIVE, PHASE_DONE},
        {"all-gather.9", "loop fusion", ROLE_COMPUTE, PHASE_WHOLE},
        {"send.1", "send", ROLE_COLLECTIVE, PHASE_WHOLE},
    };

    for (size_t i = 0; i < COUNT(examples); i++) {
        struct op op = op_of(examples[i].name, examples[i].category, "");

        EXPECT(op.name, op.role == examples[i].role && op.phase == examples[i].phase);
        EXPECT(op.name, (op.collective != NULL) == (op.role == ROLE_COLLECTIVE));
    }
    assert_int_equal(op_of("send.1", "send", "%send.1 = f32[] send(%x), is_host_transfer=true").role, ROLE_TRANSFER);
}

static void an_events_name_may_say_more_than_its_op(void **state)
{
    struct op fusion = op_of("fusion.1", "loop fusion", ""), copy = op_of("edge_1/MEMCPYHtoD", "MEMCPYHtoD", "");

    assert_int_equal(work_part(&(struct label){.name = "fusion_1"}, &fusion), STEP_COMPUTE);
    assert_int_equal(work_part(&(struct label){.name = "ncclKernel_SendRecv"}, &fusion), STEP_COLLECTIVE);
    assert_int_equal(work_part(&(struct label){.name = "", .copy = DIRECTION_TO_HOST}, &fusion), STEP_TRANSFER);
    assert_int_equal(work_part(&(struct label){.name = "MEMCPYHtoD"}, &copy), STEP_TRANSFER);
}

static void collectives_have_one_kind_under_every_name(void **state)
{
    static const struct {
        enum collective_kind (*kind_of)(const char *);
        const char *name, *kind;
    } examples[] = {
        {collective_of_opcode, "all-reduce-scatter fusion", "reduce-scatter"},
        {collective_of_opcode, "all-reduce-start", "all-reduce"},
        {collective_of_opcode, "ragged-all-to-all", "ragged-all-to-all"},
        {collective_of_opcode, "collective-permute-done", "collective-permute"},
        {collective_of_opcode, "recv-done", "recv"},
        {collective_of_opcode, "reduce", NULL},
        {collective_of_kernel, "ncclDevKernel_AllGather_RING_LL(ncclDevComm*)", "all-gather"},
        {collective_of_kernel, "void rcclGenericKernel<4>(ncclDevComm*)", "collective"},
        {collective_of_kernel, "mscclKernel_Sum_float_LL", "collective"},
        {collective_of_kernel, "BroadcastKernel", NULL},
        {collective_of_kernel, "void vllm::cross_device_reduce_1stage<half, 8>(vllm::RankData*)", "all-reduce"},
        {collective_of_kernel, "_ZN5aiter33reduce_scatter_cross_device_storeIfEEvPi", "reduce-scatter"},
        {collective_of_kernel, "_ZN99short", NULL},
        {collective_of_kernel, "void (anonymous namespace)::two_shot_all_reduce_kernel<T, 8, 4, false>", "all-reduce"},
        {collective_of_kernel, "void two_shot_all_reduce_kernel<T, 8, 4, true>(T*)", "reduce-scatter"},
        {collective_of_kernel, "void deep_ep::internode_ll::combine<false>(void*)", "all-to-all"},
        {collective_of_kernel, "void flash::combine<deep_ep::intranode::Tag>(void*)", NULL},
        {collective_of_kernel, "void fcollect_on_stream_kernel<float>(int)", "all-gather"},
        {collective_of_kernel, "triton_poi_fused_all_reduce_0", NULL},
        {collective_of_opcode, "collective", "collective"},
        {collective_of_call, "_reduce_scatter_base", "reduce-scatter"},
        {collective_of_call, "nccl:all_to_all", "all-to-all"},
        {collective_of_call, "gloo:broadcast", "collective-broadcast"},
        {collective_of_call, "nccl:send", "send"},
        {collective_of_call, "gloo:barrier", NULL},
    };

    for (size_t i = 0; i < COUNT(examples); i++) {
        const char *kind = collective_name(examples[i].kind_of(examples[i].name));

        EXPECT(examples[i].name, kind && examples[i].kind ? equals(kind, examples[i].kind) : kind == examples[i].kind);
    }
    assert_true(collective_bus_factor(COLLECTIVE_ALL_REDUCE, 4) == 1.5);
    assert_true(collective_bus_factor(COLLECTIVE_ALL_GATHER, 4) == 0.75);
    assert_true(collective_bus_factor(COLLECTIVE_PERMUTE, NAN) == 1);
}

static struct op stored_and_read(struct op op)
{
    struct wire_out out = {0};

    op_put(&out, &op);
    op = op_from_message(message_decode(&summary__op__descriptor, out.items, out.count, &arena));
    op_classify(&op, &arena);
    free(out.items);
    return op;
}

static void a_collectives_facts_follow_from_its_stored_text(void **state)
{
    struct op start = stored_and_read(op_of("ag", "all-gather-start",
                                            "%ag = (f32[8], f32[32]) all-gather-start(f32[8] %x), channel_id=7, "
                                            "replica_groups={{0,1,2,3},{4,5,6,7}}, dimensions={0}"));
    struct op done = stored_and_read(op_of("end", "all-gather-done", "%end = f32[32] all-gather-done(%ag)"));

    assert_int_equal(start.collective->kind, COLLECTIVE_ALL_GATHER);
    assert_int_equal(start.collective->bytes, 128);
    assert_int_equal(start.collective->channel, 7);
    assert_int_equal(start.collective->groups.count, 2);
    assert_int_equal(start.collective->groups.size, 4);
    assert_string_equal(done.collective->name, "ag");
    assert_int_equal(done.collective->channel, UNKNOWN);
}

static void kernels_tell_their_units_and_copies_their_way(void **state)
{
    static const struct {
        const char *name;
        enum answer tensor_cores, narrow;
    } examples[] = {
        {"sm80_xmma_gemm_f32f32_f32f32_f32_nn_n_ffma", ANSWER_NO, ANSWER_NO},
        {"turing_h1688gemm_128x128_ldg8_nn", ANSWER_YES, ANSWER_YES},
        {"nvjet_tst_128x256_64x4", ANSWER_YES, ANSWER_UNSURE},
        {"Cijk_Alik_Bljk_BBS_MT256x256x64_MI16x16x1", ANSWER_YES, ANSWER_UNSURE},
        {"flash_fwd_kernel<cutlass::bfloat16_t>", ANSWER_YES, ANSWER_YES},
        {"first_layer_wgrad_kernel", ANSWER_YES, ANSWER_UNSURE},
        {"volta_sgemm_128x64_nn", ANSWER_NO, ANSWER_NO},
        {"vectorized_elementwise_kernel<c10::Half>", ANSWER_NO, ANSWER_YES},
        {"cunn_SoftMaxForward_softmax<float>", ANSWER_NO, ANSWER_NO},
        {"CatArrayBatchedCopy", ANSWER_NO, ANSWER_UNSURE},
        {"triton_tem_fused_0", ANSWER_UNSURE, ANSWER_UNSURE},
    };

    for (size_t i = 0; i < COUNT(examples); i++) {
        struct op op = op_blank(examples[i].name);

        EXPECT(op.name, uses_tensor_cores(op.name, &op) == examples[i].tensor_cores);
        EXPECT(op.name, op_is_narrow(&op) == examples[i].narrow);
    }
    assert_int_equal(copy_direction("MemcpyH2D"), DIRECTION_TO_DEVICE);
    assert_int_equal(copy_direction("Memcpy DtoH (Device -> Pinned)"), DIRECTION_TO_HOST);
    assert_int_equal(copy_direction("MemcpyP2P"), DIRECTION_AMONG_DEVICES);
    assert_int_equal(copy_direction("memcpy32_post"), DIRECTION_NONE);
    assert_string_equal(op_short_name("add/void at::elementwise_kernel<4, at::AddFunctor<float>>(int)", &arena),
                        "add/AddFunctor");
}

static void assert_op(const char *text, unsigned kind, const char *name, const char *type)
{
    struct framework_op op = framework_op_parse(text);

    assert_int_equal(op.kind, kind);
    assert_string_equal(text_of(op.name), name);
    assert_string_equal(text_of(op.type), type);
}

static void framework_op_strings_split(void **state)
{
    assert_op("dense/MatMul:MatMul", FRAMEWORK_TENSORFLOW, "dense/MatMul", "MatMul");
    assert_op("jit(f)/mlp/dot_general_3:", FRAMEWORK_JAX, "jit(f)/mlp/dot_general_3", "dot_general");
    assert_op("jit(f)/x:reduce_sum[axes=(0,)]", FRAMEWORK_JAX, "jit(f)/x", "reduce_sum");
    assert_op("Iterator::Map", FRAMEWORK_DATASET, "Iterator::Map", "Dataset");
    assert_op("MEMCPYHtoD", FRAMEWORK_COPY, "MEMCPYHtoD", "MemcpyHToD");
    assert_op("ExecutorState::Process", FRAMEWORK_UNKNOWN, "ExecutorState::Process", "");
    assert_op("$train.py:8 main", FRAMEWORK_UNKNOWN, "$train.py:8 main", "");
}

static void scopes_mark_the_pass(void **state)
{
    static const struct {
        const char *name, *provenance;
        enum pass pass;
    } examples[] = {
        {"dot.1", "jit(f)/jvp(mlp)/dot_general:", PASS_FORWARD},
        {"dot.2", "jit(f)/transpose(jvp(mlp))/dot_general:", PASS_BACKWARD},
        {"MatMul", "gradient_tape/dense/MatMul:MatMul", PASS_BACKWARD},
        {"dot.3", "jit(f)/transpose(jvp(mlp))/rematted_computation/dot_general:", PASS_RECOMPUTATION},
        {"dot.1.remat", "jit(f)/jvp(mlp)/dot_general:", PASS_RECOMPUTATION},
        {"add.4", "jit(f)/adam/add:", PASS_UNMARKED},
    };
    struct slice scope;

    for (size_t i = 0; i < COUNT(examples); i++) {
        struct op op = op_blank(examples[i].name);

        op.provenance = examples[i].provenance;
        EXPECT(op.name, marked_pass(&op) == examples[i].pass);
    }
    assert_true(differentiated_scope("Adam/gradients/dense/MatMul_grad:MatMul", &scope));
    assert_string_equal(text_of(scope), "dense");
    assert_true(scope_unwrap(slice_of("transpose(jvp(layer3))"), &scope));
    assert_string_equal(text_of(scope), "jvp(layer3)");
    assert_true(scope_is_plumbing(slice_of("jit(f)"), true) && scope_is_plumbing(slice_of("while"), false));
    assert_false(scope_is_plumbing(slice_of("jit(f)"), false) || scope_unwrap(slice_of("jit(f)"), &scope));
}

static void a_hosts_calls_say_what_it_does(void **state)
{
    static const struct {
        const char *name;
        enum activity activity;
    } examples[] = {
        {"$compiler.py:260 backend_compile", ACTIVITY_COMPILE},
        {"TfrtCpuClient::Compile", ACTIVITY_COMPILE},
        {"tf_function-graph_building", ACTIVITY_COMPILE},
        {"entire_frame_compile", ACTIVITY_COMPILE},
        {"EagerExecute: IteratorGetNext", ACTIVITY_INPUT},
        {"Iterator::Prefetch", ACTIVITY_LOADER},
        {"enumerate(DataLoader)#_SingleProcessDataLoaderIter.__next__", ACTIVITY_LOADER},
        {"PyGrain worker", ACTIVITY_LOADER},
        {"$train.py:88 next_batch", ACTIVITY_LOADER},
        {"input_fn", ACTIVITY_LOADER},
        {"$stream.py:7 __next__", ACTIVITY_LOADER},
        {"$data.py:7 decode", ACTIVITY_LOADER},
        {"cudaStreamSynchronize", ACTIVITY_WAIT},
        {"PjitFunction(step)", ACTIVITY_LAUNCH},
        {"ExecutorState::Process", ACTIVITY_LAUNCH},
        {"hipModuleLaunchKernel", ACTIVITY_LAUNCH},
        {"SessionRun", ACTIVITY_WRAPPER},
        {"$train.py:9 migrain", ACTIVITY_OTHER},
    };
    struct label labels[COUNT(examples)];
    struct host host = {.labels = {labels, COUNT(labels), COUNT(labels)}, .hints = {"", "", ""}};
    struct classifier classifier = classifier_open(&host);
    struct slice function;

    for (uint32_t i = 0; i < COUNT(examples); i++) {
        labels[i] = (struct label){.name = examples[i].name};
        EXPECT(examples[i].name, classify(&classifier, i) == examples[i].activity);
    }
    classifier_close(&classifier);
    assert_int_equal(compiled_function_in("PjitFunction(step)", &function), CALLER_JAX);
    assert_string_equal(text_of(function), "step");
    assert_int_equal(compiled_function_in("Torch-Compiled Region: 0/1", &function), CALLER_PYTORCH);
    assert_string_equal(text_of(function), "Torch-Compiled Region: 0/1");
    assert_string_equal(call_short_name("train.py(88): next_batch"), "next_batch");
    assert_string_equal(text_of(call_without_detail("enumerate(DataLoader)#Iter.__next__")), "enumerate(DataLoader)");
}

static void iterators_and_markers(void **state)
{
    static const struct {
        const char *name, *category;
        enum input_class class;
    } examples[] = {
        {"copy", "MemcpyHToD", INPUT_ENQUEUE},
        {"Iterator::Batch::TFRecord", "Dataset", INPUT_DEMANDED_READ},
        {"Iterator::Prefetch::TextLine", "Dataset", INPUT_ADVANCED_READ},
        {"Iterator::Prefetch::Map", "Dataset", INPUT_PREPROCESSING},
        {"dense/MatMul", "MatMul", INPUT_CLASSES},
    };

    for (size_t i = 0; i < COUNT(examples); i++) {
        struct op op = op_of(examples[i].name, examples[i].category, "");

        EXPECT(op.name, input_class_of(&op) == examples[i].class);
    }
    assert_true(iterator_kind_of("ParallelMapV2")->is_async && iterator_kind_of("Prefetch")->prefetches);
    assert_false(iterator_kind_of("Map")->is_async || iterator_kind_of("Mapping")->advice);
    assert_int_equal(iterator_depth("Iterator::Root::Batch::Map"), 2);
    assert_string_equal(chain_last("Iterator::Root::Batch::Map"), "Map");
    assert_string_equal(step_title_in("ProfilerStep#7", &arena), "ProfilerStep");
    assert_int_equal(step_number_in("train 7", UNKNOWN), 7);
}

static void servers_annotate_their_steps(void **state)
{
    static const struct {
        const char *name;
        enum serving_phase phase;
        int64_t batch_size, tokens;
    } examples[] = {
        {"execute_context_2(300)_generation_8(9)", SERVING_MIXED, 10, 309},
        {"execute_context_2(300_45000)_generation_0(0_0)", SERVING_PREFILL, 2, 300},
        {"execute_8_context_0(sq0sk0sqsq0sqsk0)_generation_8(sq8sk90sqsq8sqsk90)", SERVING_DECODE, 8, 8},
        {"execute_new_0_cached_5", SERVING_DECODE, 5, UNKNOWN},
        {"step[DECODE bs=32]", SERVING_DECODE, 32, 32},
        {"step[EXTEND bs=2 toks=300]", SERVING_PREFILL, 2, 300},
        {"step[MIXED bs=3]", SERVING_MIXED, 3, UNKNOWN},
        {"step[IDLE bs=0]", SERVING_UNKNOWN, 0, UNKNOWN},
        {"decode[bs=30/32 tok=30]", SERVING_DECODE, 30, 30},
        {"[Executor] _forward_step 7: 2 ctx reqs, 300 ctx tokens, 8 gen reqs", SERVING_MIXED, 10, 308},
        {"[Executor] _forward_step: 2 ctx reqs, 0 gen reqs", SERVING_PREFILL, 2, UNKNOWN},
    };
    struct serving_step step;

    for (size_t i = 0; i < COUNT(examples); i++) {
        EXPECT(examples[i].name, serving_step_parse(examples[i].name, &step) && step.phase == examples[i].phase);
        EXPECT(examples[i].name, step.batch_size == examples[i].batch_size && step.tokens == examples[i].tokens);
    }
    assert_false(serving_step_parse("execute_model", &step) || serving_step_parse("step[3]", &step));
    assert_true(serving_step_parse("execute_5_context_1(sq4sk10sqsq16sqsk40)_generation_1(1)", &step));
    assert_true(step.prefill.keys == 10 && step.prefill.query_pairs == 16 && step.prefill.query_key_pairs == 40);
    assert_true(isnan(step.decode.keys));
}

static void a_source_is_the_most_telling_frame(void **state)
{
#define FLAX "/v/lib/python3.12/site-packages/flax/linear.py:7"
#define MODULE "/v/lib/python3.12/site-packages/torch/nn/module.py:9"
    assert_string_equal(user_source(FLAX, FLAX ":3 f\n/job/model.py:52:1 g\n/job/main.py:2", &arena),
                        "/job/model.py:52");
    assert_string_equal(user_source(MODULE, MODULE "\n" FLAX "\n/v/bin/serve:8", &arena), FLAX);
    assert_string_equal(user_source("", "torch/a.py:1\n/usr/lib/python3.12/runpy.py:2", &arena), "torch/a.py:1");
    assert_string_equal(user_source("", "/tmp/torchinductor_me/ab/c.py:1\n/home/me/bin/t.py:2", &arena),
                        "/home/me/bin/t.py:2");
    assert_string_equal(user_source("model.py:1", "other.py:2", &arena), "model.py:1");
    assert_string_equal(user_source(FLAX, "", &arena), FLAX);
}

static int free_arena(void **state)
{
    arena_free(&arena);
    return 0;
}

static void causes_of_findings_are_known_by_name(void **state)
{
    assert_true(call_saves_checkpoint("$checkpoint_manager.py:1305 save"));
    assert_true(call_saves_checkpoint("torch/serialization.py(944): save") && call_saves_checkpoint("save_checkpoint"));
    assert_false(call_saves_checkpoint("torch/utils/checkpoint.py(343): checkpoint") ||
                 call_saves_checkpoint("$Image.py:2 save"));
    assert_int_equal(driver_call_of("cudaFree"), DRIVER_ALLOCATES);
    assert_int_equal(driver_call_of("hipMemcpyWithStream"), DRIVER_COPIES);
    assert_int_equal(driver_call_of("cudaLaunchKernel"), DRIVER_LAUNCHES);
    assert_int_equal(driver_call_of("cudaGraphLaunch"), DRIVER_NONE);
    assert_true(is_plain_fp32_matmul("volta_scudnn_128x64_relu") && is_plain_fp32_matmul("dgrad_engine<float, 512>"));
    assert_int_equal(kernel_generation("volta_sgemm_128x64_nn"), 7);
    assert_int_equal(kernel_generation("maxwell_sgemm_128x64_nn"), 0);
    assert_true(op_of("dynamic-slice-done.1", "async-done", "async-done((f32[8]{0:S(5)}) %start)").is_offload);
    assert_false(op_of("dynamic-slice-done.1", "async-done", "async-done((f32[8]{0:S(1)}) %start)").is_offload);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_pattern_is_open_only_at_a_star),
        cmocka_unit_test(ops_have_roles_and_phases),
        cmocka_unit_test(an_events_name_may_say_more_than_its_op),
        cmocka_unit_test(collectives_have_one_kind_under_every_name),
        cmocka_unit_test(a_collectives_facts_follow_from_its_stored_text),
        cmocka_unit_test(kernels_tell_their_units_and_copies_their_way),
        cmocka_unit_test(framework_op_strings_split),
        cmocka_unit_test(scopes_mark_the_pass),
        cmocka_unit_test(a_hosts_calls_say_what_it_does),
        cmocka_unit_test(iterators_and_markers),
        cmocka_unit_test(servers_annotate_their_steps),
        cmocka_unit_test(causes_of_findings_are_known_by_name),
        cmocka_unit_test(a_source_is_the_most_telling_frame),
    };

    return cmocka_run_group_tests(tests, NULL, free_arena);
}
