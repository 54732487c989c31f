#include "analysis/layers/layer_track.h"

#include "analysis/layers/device_layers.h"
#include "analysis/layers/layers.h"
#include "analysis/trace/steps.h"
#include "model/track_builder.h"

struct drawing {
    struct track_builder events;
    struct intern names; /* in step with labels */
    VEC(struct label) labels;
    struct arena *arena;
};

/* Collectives and strays may run long after their layer, on another stream. */
static struct range layer_span(const struct stack *stack, uint32_t layer, const struct sequence *sequence)
{
    struct range span = NO_TIME;

    for (uint32_t i = stack->starts[layer]; i < stack->starts[layer + 1]; i++)
        if (stack->positions[i - stack->starts[0]] != NONE && sequence->items[i].does->is.op_class != CLASS_COLLECTIVE)
            span = range_union(span, sequence->items[i].span);
    return span;
}

/* Layers get one lane, so none starts before the last has ended. */
static void draw_stack(struct drawing *in, const struct stack *stack, const struct sequence *sequence,
                       int64_t *drawn_until_ps)
{
    bool is_backward = stack_is_backward(stack, sequence);
    struct arena scratch = {0};

    for (uint32_t layer = 0; layer < stack->layers; layer++) {
        const char *name =
            layer_title(stack_layer_name(stack, layer, sequence), layer, stack->layers, is_backward, &scratch);
        struct range span = layer_span(stack, layer, sequence);

        name = is_backward ? arena_printf(&scratch, "%s backward", name) : name;
        span.from_ps = MAX(span.from_ps, *drawn_until_ps);
        if (span.from_ps >= span.until_ps)
            continue;

        uint32_t label = intern_add(&in->names, name, strlen(name));

        if (label == in->labels.count)
            vec_push(&in->labels,
                     (struct label){.name = arena_text(in->arena, name, strlen(name)), .op = NONE, .locator = NONE});
        track_builder_append(&in->events, 0, span, label);
        *drawn_until_ps = span.until_ps;
    }
    arena_free(&scratch);
}

static const void *derive_layers(const void *owner, uint64_t base, struct arena *arena)
{
    const struct host *host = owner;
    struct track *track = track_blank(host, (struct track_id){(uint32_t)base, DERIVED_LAYERS}, arena);
    struct step_reader reader = step_reader_open(host, track_process(host, track), ALL_TIME);
    struct drawing in = {.arena = arena};
    int64_t drawn_until_ps = INT64_MIN;

    while (step_reader_next(&reader))
        for (size_t i = 0; i < reader.stacks.count; i++)
            draw_stack(&in, &reader.stacks.items[i], &reader.sequence, &drawn_until_ps);
    step_reader_close(&reader);
    intern_free(&in.names);
    track->labels = arena_adopt(arena, in.labels.items);
    track->label_count = in.labels.count;
    track_builder_finish(&in.events, track, arena);
    return track;
}

/* The work of steps may overlap, as when one prefetches for the next. Their windows do not. */
static const void *derive_steps(const void *owner, uint64_t base, struct arena *arena)
{
    const struct host *host = owner;
    const struct steps *steps = host_steps(host);
    struct track *track = track_blank(host, (struct track_id){(uint32_t)base, DERIVED_STEPS}, arena);
    struct label *labels = arena_new(arena, struct label, steps->all.count);
    struct track_builder events = {0};
    int64_t drawn_until_ps = INT64_MIN;

    for (uint32_t i = 0; i < steps->all.count; i++) {
        const struct step *step = &steps->all.items[i];
        struct range span = step_window(steps, step, track_process(host, track));

        /* The number of an inferred step depends on the other hosts. */
        labels[i] = (struct label){
            .name = step->inferred ? step->title : step->name, .op = NONE, .locator = NONE, .flags = LABEL_STEP_MARKER};
        span.from_ps = MAX(span.from_ps, drawn_until_ps);
        if (span.from_ps >= span.until_ps)
            continue;
        track_builder_append(&events, 0, span, i);
        drawn_until_ps = span.until_ps;
    }
    track->labels = labels;
    track->label_count = steps->all.count;
    track->role = TRACK_STEPS;
    track_builder_finish(&events, track, arena);
    return track;
}

static memo_compute *builder_of(struct track_id id)
{
    return id.kind == DERIVED_LAYERS ? derive_layers : id.kind == DERIVED_STEPS ? derive_steps : NULL;
}

const struct track *shown_track_get(const struct host *host, struct track_id id)
{
    return builder_of(id) ? memo_get(host->results, builder_of(id), host, id.base) : track_get(host, id);
}

const struct track *shown_track_peek(const struct host *host, struct track_id id)
{
    return builder_of(id) ? memo_peek(host->results, builder_of(id), id.base) : track_peek(host, id);
}
