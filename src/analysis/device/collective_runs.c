#include "analysis/device/collective_runs.h"

#include <inttypes.h>
#include <stdlib.h>

#include "analysis/cost/op_facts.h"
#include "analysis/device/device_time.h"
#include "analysis/device/seats.h"
#include "analysis/trace/steps.h"
#include "model/walk.h"
#include "names/collectives.h"

struct collector {
    const struct host *host;
    const struct process *process;
    struct arena *arena;
    struct collective_runs *runs;
    struct idmap by_op, by_key;
    struct idmap latest; /* run of each collective's sending and receiving side */
    const struct step *step;
    struct seats stored_seats; /* a summary has no programs to find them in */
    struct idmap stored_seat_by_op;
};

static void take_seat(struct collector *in, struct collective *collective, uint32_t op)
{
    struct collective_facts *facts = &collective->facts;
    uint32_t stored = idmap_get(&in->stored_seat_by_op, op);
    struct seat seat = stored < in->stored_seats.all.count
                           ? in->stored_seats.all.items[stored]
                           : seat_of(in->host, in->process, collective->op, &facts->groups);

    /* Its text gave its input as its output times the ids in a group. */
    if (facts->kind == COLLECTIVE_REDUCE_SCATTER && collective->op->phase == PHASE_WHOLE && facts->bytes > 0 &&
        facts->groups.size > 0 && seat.size > facts->groups.size)
        facts->bytes = multiply_capped(facts->bytes, seat.size / facts->groups.size);
    facts->groups.size = seat.size;
    collective->group = seat.group;
}

static uint32_t collective_of(struct collector *in, uint32_t op_index)
{
    const struct op *op = &host_ops(in->host)[op_index];
    /* An op may be known as one only by the kernels that it launched. */
    struct collective_facts facts =
        *(op->collective ? op->collective : collective_facts_of(op, COLLECTIVE_OTHER, in->arena));

    if ((facts.kind == COLLECTIVE_SEND || facts.kind == COLLECTIVE_RECV) && facts.channel != UNKNOWN) {
        facts.name = arena_printf(in->arena, "channel %" PRId64, facts.channel);
        facts.kind = COLLECTIVE_CHANNEL;
    }

    struct collective collective = {op, facts, hash_mix(hash_text(op->program), hash_text(facts.name)), UNKNOWN};
    uint32_t known = idmap_get(&in->by_key, collective.key);

    take_seat(in, &collective, op_index);
    if (known == NONE) {
        idmap_put(&in->by_key, collective.key, (uint32_t)in->runs->collectives.count);
        vec_push(&in->runs->collectives, collective);
    } else if (op->phase == PHASE_START && in->runs->collectives.items[known].op->phase == PHASE_DONE) {
        /* The capture began between the two, and only the start tells the groups. */
        in->runs->collectives.items[known] = collective;
    }
    return idmap_get(&in->by_key, collective.key);
}

static uint32_t known_collective(struct collector *in, uint32_t op)
{
    if (idmap_get(&in->by_op, op) == NONE)
        idmap_put(&in->by_op, op, collective_of(in, op));
    return idmap_get(&in->by_op, op);
}

static void place_in_step(struct collector *in, struct collective_run *run)
{
    const struct steps *steps = host_steps(in->host);

    run->step = UNKNOWN;
    if (!steps->all.count)
        return;
    while (in->step < vec_last(&steps->all) && step_window(steps, in->step, in->process).until_ps <= run->span.from_ps)
        in->step++;
    run->step = in->step->number;
    run->is_adrift = in->step->partial || !range_encloses(step_window(steps, in->step, in->process),
                                                          (struct range){run->span.from_ps, run->span.from_ps});
}

static void add_event(struct collector *in, const struct walk_step *event, const struct op *op, uint32_t collective,
                      int64_t exposed_ps)
{
    struct collective_run run = {.collective = collective,
                                 .receives = op->collective && op->collective->kind == COLLECTIVE_RECV,
                                 .span = event->span,
                                 .done_from_ps = event->span.from_ps,
                                 .exposed_ps = exposed_ps};
    uint32_t latest = idmap_get(&in->latest, 2 * (uint64_t)collective + run.receives);
    struct collective_run *before = latest != NONE ? &in->runs->all.items[latest] : NULL;

    if (op->phase == PHASE_DONE && before) {
        before->span = range_union(before->span, event->span);
        before->done_from_ps = event->span.from_ps;
        before->exposed_ps += exposed_ps;
        return;
    }
    place_in_step(in, &run);
    run.turn = before && before->step == run.step && before->is_adrift == run.is_adrift ? before->turn + 1 : 0;
    idmap_put(&in->latest, 2 * (uint64_t)collective + run.receives, (uint32_t)in->runs->all.count);
    vec_push(&in->runs->all, run);
}

/* By label. */
static const void *find_other_work(const void *owner, uint64_t key, struct arena *arena)
{
    const struct host *host = owner;
    const uint8_t *parts = work_parts_by_label(host);
    bool *is_other = arena_new(arena, bool, host->labels.count);

    for (size_t i = 0; i < host->labels.count; i++)
        is_other[i] = parts[i] != STEP_COLLECTIVE;
    return is_other;
}

static const void *collect(const void *owner, uint64_t process_index, struct arena *arena)
{
    const struct host *host = owner;
    struct collector in = {host, &host->processes.items[process_index], arena,
                           arena_new(arena, struct collective_runs, 1), .step = host_steps(host)->all.items};
    const struct spans *exposed = &device_time(host, in.process)->parts[STEP_COLLECTIVE];
    const struct op *ops = host_ops(host);
    struct walk walk = {.skipped = memo_get(host->results, find_other_work, host, 0)};
    struct walk_step event;

    for (uint32_t i = in.process->first_track; i < in.process->first_track + in.process->track_count; i++)
        if (host->tracks.items[i].runs_ops)
            walk_add(&walk, &host->tracks.items[i], ALL_TIME);
    while (walk_next(&walk, &event)) {
        uint32_t op = walk_label(&event)->op;

        add_event(&in, &event, &ops[op], known_collective(&in, op), spans_time_in(exposed, event.span));
    }
    if (host->stored.unpack.collective_runs) {
        host->stored.unpack.seats(host, in.process, &in.stored_seats);
        for (uint32_t i = 0; i < in.stored_seats.all.count; i++)
            idmap_put(&in.stored_seat_by_op, in.stored_seats.all.items[i].op, i);
        host->stored.unpack.collective_runs(host, in.process, &in.runs->all);
        for (size_t i = 0; i < in.runs->all.count; i++)
            in.runs->all.items[i].collective = known_collective(&in, in.runs->all.items[i].collective);
    }
    free(in.stored_seats.all.items);
    idmap_free(&in.stored_seat_by_op);
    idmap_free(&in.by_op);
    idmap_free(&in.by_key);
    idmap_free(&in.latest);
    arena_adopt(arena, in.runs->collectives.items);
    arena_adopt(arena, in.runs->all.items);
    return in.runs;
}

const struct collective_runs *collective_runs_on(const struct host *host, const struct process *process)
{
    return memo_get(host->results, collect, host, (uint64_t)(process - host->processes.items));
}

uint64_t meeting_key(const struct collective_runs *runs, const struct collective_run *run, int64_t shift)
{
    const struct collective *collective = &runs->collectives.items[run->collective];

    if (run->is_adrift || collective->group == UNKNOWN)
        return 0;
    return hash_mix(
        hash_mix(hash_mix(collective->key, (uint64_t)collective->group), (uint64_t)run->step + (uint64_t)shift),
        run->turn);
}
