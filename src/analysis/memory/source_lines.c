#include "analysis/memory/source_lines.h"

#include <stdlib.h>

#include "analysis/memory/heap.h"
#include "analysis/ops/op_table.h"

struct tallier {
    struct request *request;
    struct intern sources; /* in step with lines */
    VEC(struct source_line) lines;
};

struct slice source_split(struct slice source, int64_t *line)
{
    for (size_t i = 0; i + 1 < source.length; i++) {
        size_t digits = source.start[i] == ':' ? strspn(source.start + i + 1, "0123456789") : 0, end = i + 1 + digits;

        if (digits && (end >= source.length || source.start[end] == ':' || source.start[end] == ' ')) {
            *line = strtoll(source.start + i + 1, NULL, 10);
            return (struct slice){source.start, i};
        }
    }
    *line = UNKNOWN;
    return source;
}

/* NONE for an op that has no line, or that the filter leaves out. A name is the line's, or the op's. */
static uint32_t line_of(struct tallier *tallier, const struct host *host, const struct op *op)
{
    struct matcher *matcher = &tallier->request->filter;

    if (!*op->source || !(matcher->field == FIELD_ARGUMENT || matcher_op(matcher, op) ||
                          (matcher->field == FIELD_NAME && filter_matches(&matcher->filter, op->source))))
        return NONE;
    uint32_t index = intern_add(&tallier->sources, op->source, strlen(op->source));
    if (index == tallier->lines.count) {
        struct source_line line = {op->source, NULL, 0, UNKNOWN, UNKNOWN, NAN, UNKNOWN, UNKNOWN, host, op};
        struct slice file = source_split(slice_of(op->source), &line.line);

        line.file = arena_text(tallier->request->arena, file.start, file.length);
        vec_push(&tallier->lines, line);
    }
    return index;
}

struct change {
    uint32_t line;
    int64_t position, bytes;
};

static int by_line_then_position(const void *left, const void *right)
{
    const struct change *a = left, *b = right;

    if (a->line != b->line)
        return COMPARE(a->line, b->line);
    return a->position != b->position ? COMPARE(a->position, b->position) : COMPARE(a->bytes, b->bytes);
}

static void add_heap(struct tallier *tallier, const struct heap *heap)
{
    VEC(struct change) changes = {0};
    int64_t live = 0, at_peak = 0;

    for (size_t i = 0; i < heap->buffer_count; i++) {
        const struct buffer *buffer = &heap->buffers[i];
        uint32_t line = line_of(tallier, heap->host, &buffer->op);

        if (line != NONE) {
            vec_push(&changes, (struct change){line, buffer->first, buffer->bytes});
            vec_push(&changes, (struct change){line, buffer->last + 1, -buffer->bytes});
        }
    }
    vec_sort(&changes, by_line_then_position);
    for (size_t i = 0; i < changes.count; i++) {
        const struct change *change = &changes.items[i];
        struct source_line *line = &tallier->lines.items[change->line];

        live = add_capped(live, change->bytes);
        at_peak = change->position <= MAX(heap->peak_position, 0) ? live : at_peak;
        line->peak_bytes = MAX(line->peak_bytes, live);
        if (i + 1 == changes.count || change[1].line != change->line) {
            line->at_peak_bytes = MAX(line->at_peak_bytes, at_peak);
            live = at_peak = 0;
        }
    }
    free(changes.items);
}

static int by_time_then_memory(const void *left, const void *right)
{
    const struct source_line *a = left, *b = right;

    if (a->self_ps != b->self_ps)
        return COMPARE(b->self_ps, a->self_ps);
    return a->peak_bytes != b->peak_bytes ? COMPARE(b->peak_bytes, a->peak_bytes) : strverscmp(a->source, b->source);
}

struct source_lines source_lines_compute(struct request *request)
{
    struct op_table ops = op_table_compute(request);
    struct heaps heaps = heaps_compute(request, false);
    struct tallier tallier = {.request = request};

    for (size_t i = 0; i < ops.count; i++) {
        uint32_t index = line_of(&tallier, ops.rows[i].host, &ops.rows[i].op);

        if (index == NONE)
            continue;
        struct source_line *line = &tallier.lines.items[index];
        line->self_ps = add_capped(MAX(line->self_ps, 0), ops.rows[i].self_ps);
        line->ops = MAX(line->ops, 0) + 1;
        line->time_share = ratio((double)line->self_ps, (double)ops.op_ps);
    }
    /* Buffers have no arguments to match. */
    for (size_t i = 0; request->filter.field != FIELD_ARGUMENT && i < heaps.count; i++)
        add_heap(&tallier, &heaps.items[i]);
    vec_sort(&tallier.lines, by_time_then_memory);
    intern_free(&tallier.sources);
    const char *note = tallier.lines.count            ? NULL
                       : request_is_narrowed(request) ? "nothing with a source line matches in this scope"
                                                      : "no op in this profile says which line it came from";
    return (struct source_lines){arena_adopt(request->arena, tallier.lines.items), tallier.lines.count, note};
}
