#include "load/hlo/hlo_plan_text.h"

#include <stdlib.h>

#include "base/intern.h"
#include "base/text.h"
#include "load/hlo/hlo_syntax.h"
#include "model/hlo.h"

/* A temporary. Values that a loop passes along, or that an op overwrites in place, have one slot. */
struct value {
    Hlo__Buffer *buffer;
    uint32_t slot;
    int64_t first, last; /* places in the sequence, both included; UNKNOWN until read */
};

struct planner {
    Hlo__BufferAssignment *plan;
    Hlo__Allocation *allocation; /* the one being read */
    VEC(struct value) values;
    struct idmap value_by_name;
    struct intern slots;
    VEC(char *) sequence;
    enum { IN_ALLOCATIONS, IN_OTHER, IN_SEQUENCE, IN_RANGES } part;
    bool has_total, has_all_ranges;
    struct arena *arena;
};

static bool holds_temporaries(const Hlo__Allocation *allocation)
{
    return !allocation->is_parameter && !allocation->maybe_live_out && !allocation->is_constant &&
           !allocation->is_thread_local;
}

/* Such as "3: size 4096, color 1, parameter 4, shape |f32[32,32]| at ShapeIndex {}, maybe-live-out:". */
static void read_allocation(struct planner *in, char *line)
{
    Hlo__Allocation *allocation = in->allocation = message_new(in->arena, allocation);

    strsep(&line, ":");
    for (char *word; line && (word = cut_value(&line, ','));) {
        if (skip_prefix(&word, "size "))
            next_number(&word, &allocation->size);
        else if (skip_prefix(&word, "color "))
            next_number(&word, &allocation->color);
        allocation->is_parameter |= starts_with(word, "parameter ");
        allocation->maybe_live_out |= starts_with(word, "maybe-live-out");
        allocation->is_constant |= starts_with(word, "constant");
        allocation->is_thread_local |= starts_with(word, "thread-local");
    }
    message_push(in->arena, in->plan, allocations, allocation);
}

static Hlo__Buffer *add_buffer(struct planner *in, Hlo__Allocation *allocation, int64_t size)
{
    Hlo__Buffer *buffer = message_new(in->arena, buffer);
    Hlo__Allocation__Assigned *assigned = message_new(in->arena, allocation__assigned);

    buffer->id = assigned->buffer_id = (int64_t)in->plan->n_buffers;
    buffer->size = size;
    buffer->color = allocation->color;
    message_push(in->arena, allocation, assigned, assigned);
    message_push(in->arena, in->plan, buffers, buffer);
    return buffer;
}

/* Among the live ranges an array's name ends in "{}". */
static uint64_t hash_of_value(const char *name)
{
    return hash_bytes(name, strlen(name) - (ends_with(name, "{}") ? 2 : 0));
}

/* Such as "924 while.25{0} (phi) @0> (size=4,offset=64): s32[]". */
static void read_value(struct planner *in, char *line)
{
    int64_t size, offset;

    strsep(&line, " ");

    char *name = strsep(&line, " >"), *extent = line ? strstr(line, "(size=") : NULL;

    if (!extent || !next_number(&extent, &size) || !next_number(&extent, &offset))
        return;
    Hlo__Buffer *buffer = add_buffer(in, in->allocation, size);

    if (holds_temporaries(in->allocation)) {
        int64_t slot[] = {(int64_t)in->plan->n_allocations, offset, size};

        idmap_put(&in->value_by_name, hash_of_value(name), (uint32_t)in->values.count);
        vec_push(&in->values, (struct value){buffer, intern_add(&in->slots, slot, sizeof slot), UNKNOWN, UNKNOWN});
    }
    Hlo__Buffer__Location *at = buffer->defined_at = message_new(in->arena, buffer__location);

    at->instruction_name = unquoted(strsep(&name, "{"), in->arena);
    at->n_shape_index = name ? all_numbers(name, &at->shape_index, in->arena) : 0;
}

/* Such as "while.25{0}:29-166". */
static void read_range(struct planner *in, char *line)
{
    uint32_t index = idmap_get(&in->value_by_name, hash_of_value(strsep(&line, ":")));

    if (index == NONE || !line)
        return;
    int64_t first = strtoll(line, &line, 10), last = skip_prefix(&line, "-") ? strtoll(line, NULL, 10) : UNKNOWN;

    if (first >= 0 && last >= first) {
        in->values.items[index].first = first;
        in->values.items[index].last = last;
    }
}

static void read_line(struct planner *in, char *line)
{
    if (starts_with(line, "Total bytes used")) {
        in->has_total = true;
        in->part = IN_OTHER;
    } else if (equals(line, "InstructionSequence:")) {
        in->part = IN_SEQUENCE;
    } else if (equals(line, "BufferLiveRange:")) {
        in->part = IN_RANGES;
    } else if (starts_with(line, "Live ranges at")) {
        in->has_all_ranges = in->part == IN_RANGES;
        in->part = IN_OTHER;
    } else if (in->part == IN_ALLOCATIONS && skip_prefix(&line, "allocation ")) {
        read_allocation(in, line);
    } else if (in->part == IN_ALLOCATIONS && in->allocation && skip_prefix(&line, "value: <")) {
        read_value(in, line);
    } else if (in->part == IN_SEQUENCE && strchr(line, ':')) {
        vec_push(&in->sequence, unquoted(strchr(line, ':') + 1, in->arena));
    } else if (in->part == IN_RANGES) {
        read_range(in, line);
    }
}

/* Within one place: a value that is overwritten gives up its slot, so that the slot takes the new value's name. */
enum turn { TURN_HAND_OVER, TURN_BEGIN, TURN_END };

struct change {
    const struct value *value;
    int64_t place;
    enum turn turn;
};

static int by_color_and_time(const void *left, const void *right)
{
    const struct change *a = left, *b = right;

    if (a->value->buffer->color != b->value->buffer->color)
        return COMPARE(a->value->buffer->color, b->value->buffer->color);
    if (a->place != b->place)
        return COMPARE(a->place, b->place);
    return a->turn != b->turn ? COMPARE(a->turn, b->turn) : COMPARE(a->value, b->value);
}

static size_t list_changes(const struct planner *in, struct change *changes)
{
    struct idmap beginnings = {0};
    size_t count = 0;

    for (size_t i = 0; i < in->values.count; i++)
        idmap_put(&beginnings, hash_mix(in->values.items[i].slot, (uint64_t)in->values.items[i].first), 0);
    for (size_t i = 0; i < in->values.count; i++) {
        const struct value *it = &in->values.items[i];
        bool hands_over =
            it->first < it->last && idmap_get(&beginnings, hash_mix(it->slot, (uint64_t)it->last)) != NONE;

        if (it->first != UNKNOWN) {
            changes[count++] = (struct change){it, it->first, TURN_BEGIN};
            changes[count++] = (struct change){it, it->last, hands_over ? TURN_HAND_OVER : TURN_END};
        }
    }
    idmap_free(&beginnings);
    sort(changes, count, sizeof *changes, by_color_and_time);
    return count;
}

/* A trace for each memory space, in which a slot counts once however many of its values are live. */
static void add_traces(struct planner *in)
{
    struct change *changes = xcalloc(2 * in->values.count, sizeof *changes);
    struct {
        int64_t users, first_user;
    } *slots = xcalloc(in->slots.all.count, sizeof *slots);
    size_t count = list_changes(in, changes);
    Hlo__HeapTrace *trace = NULL;

    for (size_t i = 0; i < count; i++) {
        const struct value *value = changes[i].value;
        Hlo__HeapEvent *event = message_new(in->arena, heap_event);

        if (!i || value->buffer->color != changes[i - 1].value->buffer->color)
            message_push(in->arena, in->plan, heap_traces, trace = message_new(in->arena, heap_trace));
        event->buffer_id = value->buffer->id;
        if ((uint64_t)changes[i].place < in->sequence.count)
            event->instruction_name = in->sequence.items[changes[i].place];
        if (changes[i].turn != TURN_BEGIN) {
            event->kind = HEAP_FREE;
            slots[value->slot].users--;
        } else if (slots[value->slot].users++) {
            event->kind = HEAP_SHARE;
            event->shared_buffer_id = slots[value->slot].first_user;
        } else {
            event->kind = HEAP_ALLOCATE;
            slots[value->slot].first_user = value->buffer->id;
        }
        message_push(in->arena, trace, events, event);
    }
    free(slots);
    free(changes);
}

/* Older releases end with the ranges, and so show only by their number that none is lost. */
static bool lacks_ranges(const struct planner *in)
{
    for (size_t i = 0; i < in->values.count && !in->has_all_ranges; i++)
        if (in->values.items[i].first == UNKNOWN)
            return true;
    return false;
}

static void take_allocations_whole(struct planner *in)
{
    in->values.count = in->sequence.count = 0;
    for (size_t i = 0; i < in->plan->n_allocations; i++) {
        Hlo__Allocation *allocation = in->plan->allocations[i];

        if (holds_temporaries(allocation))
            vec_push(&in->values, (struct value){add_buffer(in, allocation, allocation->size),
                                                 intern_add(&in->slots, &i, sizeof i), 0, 0});
    }
}

struct text_plan parse_plan(char *text, struct arena *arena)
{
    struct planner in = {.plan = message_new(arena, buffer_assignment), .arena = arena};
    bool is_there = starts_with(text, "BufferAssignment:");

    for (char *line; (line = cut_line(&text));)
        read_line(&in, line);

    struct text_plan read = {is_there && in.has_total ? in.plan : NULL, is_there && !in.has_total, false};

    read.lacks_ranges = read.buffers && lacks_ranges(&in);
    if (read.lacks_ranges)
        take_allocations_whole(&in);
    add_traces(&in);
    free(in.values.items);
    free(in.sequence.items);
    idmap_free(&in.value_by_name);
    intern_free(&in.slots);
    return read;
}
