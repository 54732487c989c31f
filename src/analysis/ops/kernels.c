#include "analysis/ops/kernels.h"

#include <stdlib.h>

#include "analysis/cost/op_facts.h"
#include "base/builder.h"
#include "base/text.h"
#include "model/walk.h"
#include "names/classes.h"
#include "names/kernels.h"
#include "names/scopes.h"
#include "names/short_names.h"

struct tabulator {
    struct request *request;
    struct intern keys; /* in step with rows */
    VEC(struct kernel_row) rows;
    int64_t whole_ps;
    bool has_gpu;
};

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
    return label->launch || (!label->copy && !is_fill(label->name));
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
    for (size_t i = 0; i < host->stored.kernels.count && !request_has_range(in->request); i++) {
        const struct kernel_row *row = &host->stored.kernels.items[i];
        struct process device = process_blank(row->device ? row->device : "", PROCESS_GPU);

        if (row->device && !request_has_process(in->request, &device))
            continue;
        in->whole_ps = add_capped(in->whole_ps, row->total_ps);
        if (filter_matches(&in->request->programs, row->op ? row->op->program : "") &&
            matcher_kernel(&in->request->filter, row->name, row->op))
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
            in.has_gpu |= host->tracks.items[i].role == TRACK_STREAM && (host->has & HAS_CLOCK);
        in.has_gpu |= host->stored.kernels.count > 0;
        if (request_has_host(request, host))
            tally_host(&in, host, NULL);
    }
    for (struct kernel_row *row = in.rows.items; row && row < in.rows.items + in.rows.count; row++) {
        row->mean_ps = row->total_ps / row->occurrences;
        row->time_share = ratio((double)row->total_ps, (double)in.whole_ps);
        row->short_name = kernel_short_name(row->name, request->arena);
        row->class_name = class_names[class_of_kernel(row->name, row->op)];
        row->tensor_core = row->tensor_core ? row->tensor_core : (uint8_t)uses_tensor_cores(row->name, row->op);
    }
    vec_sort(&in.rows, by_total);
    intern_free(&in.keys);
    return (struct kernel_table){arena_adopt(request->arena, in.rows.items), in.rows.count,
                                 in.rows.count ? NULL
                                 : in.has_gpu  ? "no kernel ran in this scope"
                                               : "only a GPU has kernels, and this profile has no GPU events"};
}
