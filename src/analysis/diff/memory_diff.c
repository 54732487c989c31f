#include "analysis/diff/memory_diff.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>

#include "analysis/diff/diff.h"
#include "analysis/memory/holdings.h"
#include "analysis/trace/steps.h"
#include "base/text.h"
#include "base/units.h"
#include "names/ops.h"
#include "names/scopes.h"

struct comparer {
    struct idmap by_key;
    VEC(struct memory_change) rows;
    bool is_after;
    int64_t allocated_bytes[2], device_bytes[2], planned_bytes[2]; /* the highest, before and after */
};

static int64_t *bytes_of(struct comparer *in, uint32_t row)
{
    return in->is_after ? &in->rows.items[row].after_bytes : &in->rows.items[row].before_bytes;
}

static uint32_t row_for(struct comparer *in, uint32_t peak, const char *name, const char *shape)
{
    uint64_t key = hash_mix(hash_mix(peak + UINT64_C(1), hash_text(name)), hash_text(shape ? shape : ""));
    int64_t none = peak == NONE ? UNKNOWN : 0;
    uint32_t row = idmap_get(&in->by_key, key);

    if (row >= in->rows.count) {
        idmap_put(&in->by_key, key, row = (uint32_t)in->rows.count);
        vec_push(&in->rows,
                 (struct memory_change){
                     {peak != NONE, key, false}, name, shape, none, none, .peak = peak == NONE ? row : peak});
    }
    return row;
}

static void add_buffer(struct comparer *in, uint32_t peak, const char *name, const char *shape, int64_t bytes)
{
    int64_t *sum = bytes_of(in, row_for(in, peak, name, shape));

    *sum = add_capped(*sum, bytes);
}

static int by_peak(const void *left, const void *right)
{
    return COMPARE(((const struct allocator *)right)->peak_bytes, ((const struct allocator *)left)->peak_bytes);
}

/* Of several with one name, on other hosts or from other compilations, the highest stands. */
static void add_run(struct comparer *in, struct request *request)
{
    struct allocators allocators = allocators_compute(request);
    struct heaps heaps = heaps_compute(request, false);

    sort(allocators.items, allocators.count, sizeof *allocators.items, by_peak);
    in->allocated_bytes[in->is_after] = allocators.count ? allocators.items->peak_bytes : UNKNOWN;
    in->planned_bytes[in->is_after] = heaps.count ? heaps.items->peak_bytes : UNKNOWN;
    for (size_t i = 0; i < allocators.count; i++) {
        uint32_t peak = row_for(in, NONE, arena_printf(request->arena, "allocator %s", allocators.items[i].name), NULL);
        struct allocation_rows blocks = {0};

        if (allocator_serves_a_device(allocators.items[i].name))
            in->device_bytes[in->is_after] = MAX(in->device_bytes[in->is_after], allocators.items[i].peak_bytes);
        if (*bytes_of(in, peak) != UNKNOWN)
            continue;
        *bytes_of(in, peak) = allocators.items[i].peak_bytes;
        list_allocations(request, &allocators.items[i], allocators.items[i].peak_position, &blocks);
        for (size_t j = 0; j < blocks.all.count; j++)
            add_buffer(in, peak, blocks.all.items[j].name, blocks.all.items[j].shape, blocks.all.items[j].bytes);
        free(blocks.all.items);
    }
    for (const struct heap *heap = heaps.items; heap && heap < heaps.items + heaps.count; heap++) {
        uint32_t peak = row_for(
            in, NONE, arena_printf(request->arena, "plan of %s", program_stem(heap->program, request->arena)), NULL);

        if (*bytes_of(in, peak) != UNKNOWN)
            continue;
        *bytes_of(in, peak) = heap->peak_bytes;
        for (const struct buffer *buffer = heap->buffers; buffer && buffer < heap->buffers + heap->buffer_count;
             buffer++) {
            struct slice origin = framework_op_parse(buffer->op.provenance).name;
            const char *name = origin.length ? arena_text(request->arena, origin.start, origin.length)
                                             : arena_printf(request->arena, "(%s)", buffer->group);

            if (buffer_is_live(buffer, MAX(heap->peak_position, 0)) &&
                (filter_matches(&request->filter.filter, name) || matcher_op(&request->filter, &buffer->op)))
                add_buffer(in, peak, name, buffer->op.shape, buffer->bytes);
        }
    }
}

static int by_change(const void *left, const void *right, void *peaks)
{
    const struct memory_change *a = left, *b = right;

    if (a->peak != b->peak) {
        const int64_t *size = peaks;

        return size[a->peak] != size[b->peak] ? COMPARE(size[b->peak], size[a->peak]) : COMPARE(a->peak, b->peak);
    }
    if (a->tree.depth != b->tree.depth)
        return COMPARE(a->tree.depth, b->tree.depth);
    if (imaxabs(a->delta_bytes) != imaxabs(b->delta_bytes))
        return COMPARE(imaxabs(b->delta_bytes), imaxabs(a->delta_bytes));
    return a->after_bytes != b->after_bytes ? COMPARE(b->after_bytes, a->after_bytes)
                                            : COMPARE(a->tree.key, b->tree.key);
}

static struct memory_diff conclude(struct comparer *in, struct arena *arena)
{
    bool has_allocators = in->allocated_bytes[0] != UNKNOWN && in->allocated_bytes[1] != UNKNOWN;
    /* The host's memory may be the larger, and must not hide the devices'. */
    bool of_devices = in->device_bytes[0] != UNKNOWN && in->device_bytes[1] != UNKNOWN &&
                      growth_of(in->device_bytes[0], in->device_bytes[1]) >
                          fmax(0, growth_of(in->allocated_bytes[0], in->allocated_bytes[1]));
    const int64_t *peaks = of_devices ? in->device_bytes : has_allocators ? in->allocated_bytes : in->planned_bytes;
    const char *subject = of_devices       ? "peak memory of a device"
                          : has_allocators ? "peak memory"
                                           : "planned peak memory";
    int64_t *sizes = arena_new(arena, int64_t, in->rows.count);

    for (size_t i = 0; i < in->rows.count; i++) {
        struct memory_change *row = &in->rows.items[i];

        row->delta_bytes = row->before_bytes == UNKNOWN || row->after_bytes == UNKNOWN
                               ? UNKNOWN
                               : row->after_bytes - row->before_bytes;
        row->change_share =
            row->delta_bytes == UNKNOWN ? NAN : ratio((double)row->delta_bytes, (double)row->before_bytes);
        sizes[i] = MAX(row->before_bytes, row->after_bytes);
    }
    sort_with(in->rows.items, in->rows.count, sizeof *in->rows.items, by_change, sizes);
    if (peaks[0] == UNKNOWN || peaks[1] == UNKNOWN)
        return (struct memory_diff){in->rows.items, in->rows.count, UNKNOWN, UNKNOWN,
                                    .note = "the two runs do not both have allocator events or a memory plan"};
    return (struct memory_diff){in->rows.items,
                                in->rows.count,
                                peaks[0],
                                peaks[1],
                                subject,
                                !has_allocators,
                                .headline = arena_printf(arena, "%c%s: %s %s %s.", toupper(*subject), subject + 1,
                                                         format_bytes(peaks[0]).text, glyph("→", "->"),
                                                         format_bytes(peaks[1]).text)};
}

bool runs_differ_only_in_memory(const struct run *run)
{
    return run->baseline && run_is_of_memory(run) && run_is_of_memory(run->baseline);
}

struct memory_diff memory_diff_compute(struct request *request)
{
    struct comparer in = {
        .allocated_bytes = {UNKNOWN, UNKNOWN}, .device_bytes = {UNKNOWN, UNKNOWN}, .planned_bytes = {UNKNOWN, UNKNOWN}};
    struct request before;
    struct error err;

    if (!request->run->baseline)
        return (struct memory_diff){NULL, 0, UNKNOWN, UNKNOWN,
                                    .note = "there is one run; xpview diff BEFORE AFTER opens two"};
    if (diff_why_uncut(request))
        return (struct memory_diff){NULL, 0, UNKNOWN, UNKNOWN, .note = diff_why_uncut(request)};
    if (request_open_baseline(&before, request, &err))
        add_run(&in, &before);
    request_close(&before, &err);
    in.is_after = true;
    add_run(&in, request);
    idmap_free(&in.by_key);
    arena_adopt(request->arena, in.rows.items);
    return conclude(&in, request->arena);
}
