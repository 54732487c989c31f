#include "analysis/ops/kernels.h"

#include <ctype.h>
#include <stdlib.h>

#include "analysis/cost/op_facts.h"
#include "base/builder.h"
#include "base/text.h"
#include "model/walk.h"

struct tabulator {
    struct request *request;
    struct intern keys; /* in step with rows */
    VEC(struct kernel_row) rows;
    int64_t whole_ps;
    bool has_gpu;
};

static bool has_any(const char *name, const char *const *words)
{
    while (*words && !strstr(name, *words))
        words++;
    return *words;
}

/* A library's name for a kernel often says which units it uses. One of Triton's, or the user's own, does not. */
static enum answer uses_tensor_cores(const char *name, const struct op *op)
{
    static const char *const plain[] = {"ffma",
                                        "simt",
                                        "elementwise",
                                        "Eigen",
                                        "nccl",
                                        "rccl",
                                        "_sgemm_",
                                        "_scudnn_",
                                        "reduce_kernel",
                                        "_bn_",
                                        "::bn_",
                                        "norm_kernel",
                                        "oftmax",
                                        "Transpose",
                                        "transpose",
                                        "Philox",
                                        "multi_tensor_apply",
                                        "CatArray",
                                        "pool",
                                        NULL};
    static const char *const matrix[] = {"16816",
                                         "1688",
                                         "h884",
                                         "s884",
                                         "hmma",
                                         "i16832",
                                         "i8816",
                                         "xmma_",
                                         "gmma",
                                         "wmma",
                                         "tensorop",
                                         "nvjet",
                                         "flash_fwd",
                                         "flash_bwd",
                                         "fmha",
                                         "Fmha",
                                         "_sdpa_",
                                         "_MI16x16",
                                         "_MI32x32",
                                         "mfma",
                                         "_xdl",
                                         "Xdl",
                                         "conv1x1",
                                         "conv2d_c1_k1",
                                         "dgrad_1x1_stride_2x2",
                                         "direct_group",
                                         "first_layer_wgrad_kernel",
                                         NULL};

    if (has_any(name, matrix) && !strstr(name, "ffma"))
        return ANSWER_YES;
    if (has_any(name, plain) || (op && (equals(op->category, "loop fusion") || equals(op->category, "input fusion"))))
        return ANSWER_NO;
    return ANSWER_UNSURE;
}

static void merge(struct tabulator *in, const struct kernel_row *part)
{
    const struct launch *launch = &part->launch;
    const uint64_t key[] = {hash_text(part->name), hash_text(launch->grid ? launch->grid : ""),
                            hash_text(launch->block ? launch->block : ""), (uint64_t)launch->registers,
                            (uint64_t)launch->shared_bytes};
    uint32_t index = intern_add(&in->keys, key, sizeof key);

    if (index == in->rows.count) {
        vec_push(&in->rows, *part);
        return;
    }

    struct kernel_row *row = &in->rows.items[index];

    row->occurrences = add_capped(row->occurrences, part->occurrences);
    row->total_ps = add_capped(row->total_ps, part->total_ps);
    row->min_ps = MIN(row->min_ps, part->min_ps);
    row->max_ps = MAX(row->max_ps, part->max_ps);
    if (part->op_ps > row->op_ps) {
        row->op_ps = part->op_ps;
        row->op = part->op;
        row->op_name = part->op_name;
        row->host = part->host;
    }
}

static bool is_kernel(const struct label *label)
{
    return label->launch || (!label->copy && strncasecmp(label->name, "memset", 6) != 0);
}

static void tally_stream(struct tabulator *in, struct scoped_track of, const struct sieve *sieve,
                         struct kernel_row *by_label)
{
    struct range range = request_device_range(in->request, of.host, track_process(of.host, of.track));
    struct walk walk = {0};
    struct walk_step step;

    for (walk_add(&walk, of.track, range); walk_next(&walk, &step);) {
        const struct label *label = track_label(of.track, step.ref);
        struct kernel_row *row = &by_label[label - of.track->labels];
        int64_t time_ps = range_length(range_clip(step.span, range));

        if ((label->flags & LABEL_OPEN_ENDED) || !is_kernel(label))
            continue;
        in->whole_ps = add_capped(in->whole_ps, time_ps);
        if (!sieve_passes(sieve, of.track, step.ref))
            continue;
        row->min_ps = row->occurrences++ ? MIN(row->min_ps, range_length(step.span)) : range_length(step.span);
        row->max_ps = MAX(row->max_ps, range_length(step.span));
        row->total_ps = add_capped(row->total_ps, time_ps);
    }
}

/* Of one device, or if that is NULL of those in scope. */
static void tally_host(struct tabulator *in, const struct host *host, const struct process *only)
{
    struct kernel_row *by_label = NULL;
    struct sieve sieve = {0};

    for (size_t i = 0; i < host->tracks.count && !is_cancelled(in->request->progress); i++) {
        struct scoped_track of = {host, &host->tracks.items[i]};

        if (of.track->role != TRACK_STREAM || (only && track_process(host, of.track) != only) ||
            !request_has_process(in->request, track_process(host, of.track)))
            continue;
        by_label = by_label ? by_label : xcalloc(host->labels.count, sizeof *by_label);
        request_sieve(in->request, &sieve, of);
        tally_stream(in, of, &sieve, by_label);
    }
    for (size_t i = 0; by_label && i < host->labels.count; i++) {
        const struct label *label = &host->labels.items[i];
        struct kernel_row *row = &by_label[i];

        if (!row->occurrences)
            continue;
        row->name = label->name;
        row->launch = label->launch ? *label->launch : (struct launch){NULL, NULL, UNKNOWN, UNKNOWN, NAN};
        row->host = host;
        row->op = label->op != NONE ? &host_ops(host)[label->op] : NULL;
        row->op_ps = row->total_ps;
        if (row->op) {
            struct slice name =
                *row->op->provenance ? framework_op_parse(row->op->provenance).name : slice_of(row->op->name);

            row->op_name = equals(row->op->name, row->name) && !*row->op->provenance
                               ? NULL
                               : arena_text(in->request->arena, name.start, name.length);
        }
        merge(in, row);
    }
    free(by_label);
    for (size_t i = 0; i < host->saved.kernels.count && !request_has_range(in->request); i++) {
        const struct kernel_row *row = &host->saved.kernels.items[i];
        struct process device = process_blank(row->device ? row->device : "", PROCESS_GPU);

        if (row->device && !request_has_process(in->request, &device))
            continue;
        in->whole_ps = add_capped(in->whole_ps, row->total_ps);
        if (filter_matches(&in->request->programs, row->op ? row->op->program : "") &&
            ((row->op && matcher_op(&in->request->filter, row->op)) ||
             (in->request->filter.field == FIELD_NAME && filter_matches(&in->request->filter.filter, row->name))))
            merge(in, row);
    }
}

static int by_total(const void *left, const void *right)
{
    const struct kernel_row *a = left, *b = right;

    if (a->total_ps != b->total_ps)
        return COMPARE(b->total_ps, a->total_ps);
    return equals(a->name, b->name) ? strcmp(a->launch.grid ? a->launch.grid : "", b->launch.grid ? b->launch.grid : "")
                                    : strcmp(a->name, b->name);
}

struct kernel_table kernels_of_device(struct request *request, const struct host *host, const struct process *process)
{
    struct tabulator in = {.request = request};

    tally_host(&in, host, process);
    intern_free(&in.keys);
    return (struct kernel_table){arena_adopt(request->arena, in.rows.items), in.rows.count, NULL};
}

struct kernel_table kernels_compute(struct request *request)
{
    struct tabulator in = {.request = request};

    for (size_t h = 0; h < request->run->hosts.count; h++) {
        const struct host *host = request->run->hosts.items[h];

        for (size_t i = 0; i < host->tracks.count; i++)
            in.has_gpu |= host->tracks.items[i].role == TRACK_STREAM && !host->saved.hardware;
        in.has_gpu |= host->saved.kernels.count > 0;
        if (request_has_host(request, host))
            tally_host(&in, host, NULL);
    }
    for (struct kernel_row *row = in.rows.items; row && row < in.rows.items + in.rows.count; row++) {
        row->mean_ps = row->total_ps / row->occurrences;
        row->time_share = ratio((double)row->total_ps, (double)in.whole_ps);
        row->tensor_core = row->tensor_core ? row->tensor_core : (uint8_t)uses_tensor_cores(row->name, row->op);
    }
    vec_sort(&in.rows, by_total);
    intern_free(&in.keys);
    return (struct kernel_table){arena_adopt(request->arena, in.rows.items), in.rows.count,
                                 in.rows.count ? NULL
                                 : in.has_gpu  ? "no kernel ran in this scope"
                                               : "only a GPU has kernels, and this profile has no GPU events"};
}

/* The first word inside the brackets that has the mark, less those that every instance of a generic kernel has. */
static struct slice word_with(const char *arguments, const char *mark)
{
    static const char generic[] =
        "gpu_kernel_impl gpu_kernel_impl_nocast BinaryFunctor AUnaryFunctor BUnaryFunctor TensorAssignOp";
    char word[128];

    for (const char *at = arguments; *at; at += MAX(strlen(word), 1)) {
        size_t length = 0;

        while (length + 1 < sizeof word && (isalnum((unsigned char)at[length]) || at[length] == '_'))
            length++;
        snprintf(word, sizeof word, "%.*s", (int)length, at);
        if (strstr(word, mark) && !is_one_of(word, generic))
            return (struct slice){at, length};
    }
    return (struct slice){0};
}

static struct slice functor_in(const char *arguments)
{
    static const char *const marks[] = {"Functor", "kernel_cuda", "kernel_impl", "_op", "Op"};

    for (size_t i = 0; i < COUNT(marks); i++)
        if (word_with(arguments, marks[i]).length)
            return word_with(arguments, marks[i]);
    return slice_of(glyph("…", "..."));
}

const char *kernel_short_name(const char *name, struct arena *arena)
{
    const char *start = name + (starts_with(name, "void ") ? 5 : 0), *end = start;

    for (; *end && *end != '<' && (*end != '(' || starts_with(end, "(anonymous namespace)")); end++)
        start = starts_with(end, "::") ? end + 2 : start;
    if (*end != '<' || end <= start)
        return end > start ? arena_text(arena, start, (size_t)(end - start)) : name;

    struct slice functor = functor_in(end);

    return arena_printf(arena, "%.*s<%.*s>", (int)(end - start), start, (int)functor.length, functor.start);
}

const char *op_short_name(const char *name, struct arena *arena)
{
    const char *kernel = starts_with(name, "void ") ? name : strstr(name, "/void ");

    if (!kernel)
        return name;
    kernel += *kernel == '/';
    return arena_printf(arena, "%.*s%s", (int)(kernel - name), name, kernel_short_name(kernel, arena));
}
