#include "names/calls.h"

#include <stdlib.h>

#include "base/builder.h"
#include "base/intern.h"
#include "base/text.h"
#include "names/fits.h"
#include "names/kernels.h"
#include "names/scopes.h"

/* clang-format off */
static const struct {
    enum activity activity;
    const char *of, *pattern;
} patterns[] = {
    {ACTIVITY_COMPILE, "JAX",        "(^| )(backend_compile\\w*|lower_sharding_computation|trace_to_jaxpr\\w*|compile_or_get_cached)$"},
    {ACTIVITY_COMPILE, "XLA",        "(client|compiler|compilationcache|local_client)::compile|^pjrt_client_compile|^xlacompile|^tpucompile"},
    {ACTIVITY_COMPILE, "TensorFlow", "^tf_function-graph_building|^instantiatefunction|^grappler"},
    {ACTIVITY_COMPILE, "PyTorch",    "\\(dynamo_timed\\)$|^_?compile[._]inner|^entire_frame_compile|^dynamo$"},
    {ACTIVITY_INPUT,   "tf.data",    "^(eager\\w*execute: )?iteratorgetnext|^infeedenqueue"},
    {ACTIVITY_LOADER,  "tf.data",    "^iterator::|iterator_ops\\.py"},
    {ACTIVITY_LOADER,  "PyTorch",    "dataloader|torch/utils/data/"},
    {ACTIVITY_LOADER,  "Grain",      "(?<![a-z])(py)?grain(?![a-z])"},
    {ACTIVITY_LOADER,  "a function", "^(?!.*importlib).*(?<![a-z])(next|get|load|fetch|read|make|prepare|sample|wait_for|generate|collate)[_ ]?(\\w+_)?(mini)?(batch(es)?|data(set)?|inputs?|examples?|samples?)$"},
    {ACTIVITY_LOADER,  "a function", "(?<![a-z])(data(set)?|batch|input)[_ -]?(load(er|ing)?|iter(ator)?|pipeline|fetch(ing)?|gen(erator)?|fn|reader|source|stream|wait|feed)(?![a-z])"},
    {ACTIVITY_LOADER,  "a function", "(^|[ .])(__next__|get_next|next_element|prefetch_to_device)$|^(data|input|batch|load|loader|dataset)$|^next\\("},
    {ACTIVITY_LOADER,  "a file",     "(^\\$?|/)(\\w+_)?(data|datasets?|loaders?|inputs?)(_utils?|_processing)?\\.py[:(]"},
    {ACTIVITY_WAIT,    "any",        "block_?(host)?_?until_?(ready|done)|synchronize|(?<![a-z])a?wait(?![a-z])|^aten::_local_scalar_dense| device_get$"},
    {ACTIVITY_WAIT,    "a function", "wait(for|on)(gpu|device|cuda)"},
    {ACTIVITY_LAUNCH,  "XLA",        "^pjitfunction\\(|^jaxcompiledfunction\\(|^doenqueueprogram$|executable(::|_)execute"},
    {ACTIVITY_LAUNCH,  "TensorFlow", "^executorstate::process$"},
    {ACTIVITY_LAUNCH,  "a driver",   "^(cu|hip)\\w*launch(?!host)"},
    {ACTIVITY_WRAPPER, "any",        "^eager(local|kernel)?execute|^functionrun$|^tracecontext$|^sessionrun$|^tfe_py_execute"},
};
/* clang-format on */

/* The function's name is what lies between the two. With no closing, it is the whole of the event's. */
static const struct {
    enum caller caller;
    const char *opening, *closing;
} functions[] = {
    {CALLER_JAX, "PjitFunction(", ")"},
    {CALLER_PYTORCH, "Torch-Compiled Region", NULL},
};

/* Libraries start with a cudaFree() of nothing. */
static const struct {
    enum driver_call call;
    const char *names;
} driver_calls[] = {
    {DRIVER_ALLOCATES, "cudaMalloc*|cudaFree*|cudaHostAlloc|cuMemAlloc*|cuMemFree*|hipMalloc*|hipFree*|hipHostMalloc"},
    {DRIVER_LOADS, "cuLibraryLoad*|cuModuleLoad*|cudaLibraryLoad*|hipModuleLoad*|Runtime Triggered Module Loading"},
    {DRIVER_COPIES, "cudaMemcpy*|cuMemcpy*|hipMemcpy*"},
    {DRIVER_LAUNCHES, "cudaLaunchKernel*|cuLaunchKernel*|hipLaunchKernel|hipModuleLaunchKernel"},
};

/* Orbax and TensorFlow; PyTorch and safetensors; Equinox and NumPy; then anyone's function or annotation. */
static const struct {
    const char *functions, *files;
} checkpoints[] = {
    {"save|_save|async_save|write|wait_until_finished", "*checkpoint*|*ckpt*|*saver.py*"},
    {"save|save_file", "*torch/serialization.py*|*safetensors/*"},
    {"tree_serialise_leaves|savez|savez_compressed", "*"},
    {"(?i)*save_checkpoint*|*save "
     "checkpoint*|*checkpoint_save*|*save_ckpt*|save_pretrained|save_weights|torch.save|SaveV2*",
     "*"},
};

struct classifier classifier_open(const struct host *host)
{
    struct classifier classifier = {.host = host, .answers = xcalloc(host->labels.count, 1)};
    struct arena scratch = {0};
    struct error checked_at_the_start;

    for (enum activity activity = 0; activity < ACTIVITY_OTHER; activity++) {
        struct builder any = {0};

        for (size_t i = 0; i < COUNT(patterns); i++)
            if (patterns[i].activity == activity)
                builder_printf(&any, "%s%s", any.text.count ? "|" : "", patterns[i].pattern);
        filter_compile(&classifier.built_in[activity], builder_finish(&any, &scratch), &checked_at_the_start);
    }
    filter_compile(&classifier.hinted[ACTIVITY_LOADER], host->hints.input, &checked_at_the_start);
    filter_compile(&classifier.hinted[ACTIVITY_COMPILE], host->hints.compile, &checked_at_the_start);
    arena_free(&scratch);
    return classifier;
}

static enum activity activity_of(struct classifier *classifier, const struct label *label)
{
    /* TensorFlow's tracer names a launch after its kernel; others name it after the driver's call, whatever that is. */
    bool is_named_for_kernel =
        (label->flags & LABEL_LAUNCH) && !name_fits(label->name, "cu*|hip*") && !copy_direction(label->name);

    if (label->flags & LABEL_INPUT)
        return ACTIVITY_INPUT;
    if (is_named_for_kernel && !strcasestr(label->name, "synchronize"))
        return ACTIVITY_LAUNCH;
    if (label->flags & LABEL_STEP_MARKER)
        return ACTIVITY_WRAPPER;
    for (enum activity activity = 0; activity < ACTIVITY_OTHER; activity++)
        if (filter_matches(&classifier->built_in[activity], label->name) ||
            (filter_is_set(&classifier->hinted[activity]) &&
             filter_matches(&classifier->hinted[activity], label->name)))
            return activity;
    return ACTIVITY_OTHER;
}

enum activity classify_label(struct classifier *classifier, uint32_t label)
{
    enum activity activity = activity_of(classifier, &classifier->host->labels.items[label]);

    classifier->answers[label] = (uint8_t)(activity + 1);
    return activity;
}

void classifier_close(struct classifier *classifier)
{
    for (size_t i = 0; i < ACTIVITY_OTHER; i++) {
        filter_free(&classifier->built_in[i]);
        filter_free(&classifier->hinted[i]);
    }
    free(classifier->answers);
}

bool is_pipeline_thread(const struct track *track)
{
    return starts_with(track->name, "tf_data");
}

void patterns_print(FILE *out)
{
    static const char *const names[] = {"compile", "input", "input?", "wait", "launch", "nothing"};

    for (size_t i = 0; i < COUNT(patterns); i++)
        fprintf(out, "%-8s %-11s %s\n", names[patterns[i].activity], patterns[i].of, patterns[i].pattern);
}

enum caller compiled_function_in(const char *name, struct slice *function)
{
    *function = slice_of(name);
    for (size_t i = 0; i < COUNT(functions); i++) {
        const char *opening = functions[i].opening, *closing = functions[i].closing;

        if (!starts_with(name, opening) || (closing && !ends_with(name, closing)))
            continue;
        if (closing)
            *function = (struct slice){name + strlen(opening), function->length - strlen(opening) - strlen(closing)};
        return functions[i].caller;
    }
    return CALLER_NONE;
}

enum caller op_caller(const struct op *op)
{
    if (op_is_operator(op))
        return CALLER_PYTORCH;
    if (name_fits(op->program, "jit_*|pjit_*|pmap_*") || name_fits(op->provenance, "jit(*|pjit(*|pmap(*"))
        return CALLER_JAX;
    /* Only TensorFlow gives a type after the colon that starts with a capital. */
    return framework_op_parse(op->provenance).kind == FRAMEWORK_TENSORFLOW && !ends_with(op->provenance, ":")
               ? CALLER_TENSORFLOW
               : CALLER_NONE;
}

enum caller ops_caller(const struct op *ops, size_t count)
{
    enum { MOST_ASKED = 64 };
    enum caller caller = CALLER_NONE;

    /* From all over, since kernels that no framework claims may come first. */
    for (size_t i = 0; i < count && caller == CALLER_NONE; i += count / MOST_ASKED + 1)
        caller = op_caller(&ops[i]);
    return caller;
}

enum driver_call driver_call_of(const char *name)
{
    for (size_t i = 0; i < COUNT(driver_calls); i++)
        if (name_fits(name, driver_calls[i].names))
            return driver_calls[i].call;
    return DRIVER_NONE;
}

bool call_launches_graph(const char *name)
{
    return name_fits(name, "cudaGraphLaunch*|cuGraphLaunch*|hipGraphLaunch*");
}

/* Every step makes the same calls, so answers are kept. */
bool call_saves_checkpoint(const char *name)
{
    static _Thread_local struct answer_kept {
        uint64_t hash;
        bool saves;
    } kept[1024];
    uint64_t hash = hash_text(name);
    struct answer_kept *answer = &kept[hash % COUNT(kept)];

    if (answer->hash != hash) {
        const char *function = call_short_name(name);

        *answer = (struct answer_kept){hash, false};
        for (size_t i = 0; i < COUNT(checkpoints); i++)
            answer->saves |= name_fits(function, checkpoints[i].functions) && name_fits(name, checkpoints[i].files);
    }
    return answer->saves;
}

bool call_is_built_in(const char *name)
{
    return starts_with(name, "<built-in") || (*name == '$' && !strstr(name, ".py:"));
}

const char *call_short_name(const char *name)
{
    const char *place = strstr(name, ".py:") ? strstr(name, ".py:") : strstr(name, ".py(");

    return place && strchr(place, ' ') ? strchr(place, ' ') + 1 : name;
}

struct slice call_without_detail(const char *name)
{
    const char *end = strstr(name, ")#");

    return end ? (struct slice){name, (size_t)(end - name) + 1} : slice_of(name);
}
