#include "load/common/kernel_classes.h"

#include <stdlib.h>

#include "base/idmap.h"
#include "base/text.h"
#include "names/classes.h"
#include "names/kernels.h"

struct tally {
    double time_ps[CLASS_COUNT];
};

struct poll {
    struct host *host;
    struct idmap class_by_name; /* names are interned, so by address */
    struct idmap tally_by_op;
    VEC(struct tally) tallies;
};

static void vote(struct poll *poll, uint32_t op, enum op_class op_class, double time_ps)
{
    if (idmap_get(&poll->tally_by_op, op) == NONE) {
        idmap_put(&poll->tally_by_op, op, (uint32_t)poll->tallies.count);
        vec_push(&poll->tallies, (struct tally){{0}});
    }
    poll->tallies.items[idmap_get(&poll->tally_by_op, op)].time_ps[op_class] += time_ps;
}

/* CLASS_OTHER if the label has no say. */
static enum op_class class_of_label(struct poll *poll, const struct label *label)
{
    const struct op *op = label->op != NONE ? &poll->host->ops.items[label->op] : NULL;

    /* An instruction says what it does, unless it is a custom call. */
    if (!op || label->name == op->name || label->name == op->category || class_is_firm(op->op_class) ||
        (*op->program && op->op_class) || (op->role != ROLE_COMPUTE) || is_fill(label->name))
        return CLASS_OTHER;
    if (idmap_get(&poll->class_by_name, (uintptr_t)label->name) == NONE)
        idmap_put(&poll->class_by_name, (uintptr_t)label->name, class_of_name(label->name));
    return class_within(idmap_get(&poll->class_by_name, (uintptr_t)label->name), op);
}

static double *stream_time_by_label(const struct host *host)
{
    double *time_ps = xcalloc(host->labels.count, sizeof *time_ps);

    for (const struct track *track = host->tracks.items; track && track < host->tracks.items + host->tracks.count;
         track++)
        for (uint32_t i = 0; track->role == TRACK_STREAM && i < track->shown_lanes; i++)
            for (uint32_t event = 0; event < track->lanes[i].count; event++)
                time_ps[lane_label(&track->lanes[i], event)] += (double)lane_duration(&track->lanes[i], event);
    return time_ps;
}

static void poll_labels(struct poll *poll)
{
    const struct host *host = poll->host;
    uint8_t *by_label = xcalloc(host->labels.count, 1), *by_op = xcalloc(host->ops.count, 1);
    bool some_disagree = false;

    for (size_t i = 0; i < host->labels.count; i++) {
        uint32_t op = host->labels.items[i].op;

        by_label[i] = (uint8_t)class_of_label(poll, &host->labels.items[i]);
        if (by_label[i]) {
            some_disagree |= by_op[op] && by_op[op] != by_label[i];
            by_op[op] = by_label[i];
        }
    }

    double *time_ps = some_disagree ? stream_time_by_label(host) : NULL;

    for (size_t i = 0; i < host->labels.count; i++)
        if (by_label[i])
            vote(poll, host->labels.items[i].op, by_label[i], time_ps ? time_ps[i] + 1 : 1);
    free(time_ps);
    free(by_label);
    free(by_op);
}

/* A summary may not give its ops' classes, but has the op that ran each kernel longest. */
static void poll_stored_kernels(struct poll *poll)
{
    const struct host *host = poll->host;

    for (size_t i = 0; host_is_summary(host) && i < host->stored.kernels.count; i++) {
        const struct kernel_row *row = &host->stored.kernels.items[i];

        if (row->op && !row->op->op_class && row->op->role == ROLE_COMPUTE)
            vote(poll, (uint32_t)(row->op - host->ops.items), class_of_kernel(row->name, row->op), (double)row->op_ps);
    }
}

void class_ops_by_kernels(struct host *host)
{
    struct poll poll = {.host = host};
    bool has_streams = false;

    for (size_t i = 0; i < host->tracks.count; i++)
        has_streams |= host->tracks.items[i].role == TRACK_STREAM;
    if (has_streams)
        poll_labels(&poll);
    poll_stored_kernels(&poll);
    for (uint32_t op = 0; poll.tallies.count && op < host->ops.count; op++) {
        uint32_t index = idmap_get(&poll.tally_by_op, op);
        double most_ps = 0;

        for (enum op_class each = CLASS_OTHER + 1; index != NONE && each < CLASS_COUNT; each++) {
            if (poll.tallies.items[index].time_ps[each] > most_ps) {
                most_ps = poll.tallies.items[index].time_ps[each];
                host->ops.items[op].op_class = each;
            }
        }
    }
    idmap_free(&poll.class_by_name);
    idmap_free(&poll.tally_by_op);
    free(poll.tallies.items);
}
