/* What jax.profiler.save_device_memory_profile() writes: the arrays that are live, by stack, as pprof's Profile. */
#include <stdlib.h>

#include "base/limits.h"
#include "base/text.h"
#include "load/common/host_builder.h"
#include "load/memory/formats.h"
#include "load/memory/stacks.h"
#include "model/export_mark.h"

enum { SAMPLE_TYPE = 1, SAMPLE = 2, LOCATION = 4, FUNCTION = 5, STRING = 6, MOST_ALIKE = 4096 };
#define LARGEST_SAMPLE (INT64_C(1) << 56)

/* Messages whose field 1 is their id. */
struct table {
    VEC(struct wire) all;
    struct idmap by_id;
};

struct profile {
    struct host *host;
    VEC(const char *) strings;
    VEC(struct wire) samples, types;
    struct table locations, functions;
    int64_t budget;
};

struct numbers {
    VEC(uint64_t) all;
};

static uint64_t number_in(struct wire message, uint64_t number)
{
    struct wire_field field;

    while (wire_next(&message, &field))
        if (field.tag == (number << 3 | WIRE_VARINT))
            return field.value;
    return 0;
}

static const char *text_in(const struct profile *in, struct wire message, uint64_t number)
{
    uint64_t index = number_in(message, number);

    return index < in->strings.count ? in->strings.items[index] : "";
}

/* A repeated number, packed or not. */
static struct numbers numbers_in(struct wire message, uint64_t number)
{
    struct numbers numbers = {0};
    struct wire_field field;
    uint64_t value;

    while (wire_next(&message, &field)) {
        if (field.tag == (number << 3 | WIRE_VARINT))
            vec_push(&numbers.all, field.value);
        else if (field.tag == (number << 3 | WIRE_BYTES))
            for (struct wire packed = wire_inside(&field); packed.at < packed.end && wire_varint(&packed, &value);)
                vec_push(&numbers.all, value);
    }
    return numbers;
}

static void table_add(struct table *table, struct wire message)
{
    idmap_put(&table->by_id, number_in(message, 1), (uint32_t)table->all.count);
    vec_push(&table->all, message);
}

static struct wire look_up(struct profile *in, const struct table *table, uint64_t id)
{
    uint32_t index = idmap_get(&table->by_id, id);
    struct wire found = index == NONE ? (struct wire){0} : table->all.items[index];

    in->budget -= index == NONE ? 1 : found.end - found.at;
    return found;
}

static bool index_profile(struct profile *in, struct wire whole)
{
    struct wire_field field;

    while (wire_next(&whole, &field)) {
        if (field.tag == TAG(SAMPLE_TYPE, BYTES))
            vec_push(&in->types, wire_inside(&field));
        else if (field.tag == TAG(SAMPLE, BYTES))
            vec_push(&in->samples, wire_inside(&field));
        else if (field.tag == TAG(LOCATION, BYTES))
            table_add(&in->locations, wire_inside(&field));
        else if (field.tag == TAG(FUNCTION, BYTES))
            table_add(&in->functions, wire_inside(&field));
        else if (field.tag == TAG(STRING, BYTES))
            vec_push(&in->strings, intern_text(&in->host->strings, field.bytes, MIN(field.value, HEAD_SIZE)));
    }
    return !whole.bad && in->strings.count;
}

static const char *label_of(const struct profile *in, struct wire sample, const char *key)
{
    struct wire_field field;

    while (wire_next(&sample, &field))
        if (field.tag == TAG(3, BYTES) && equals(text_in(in, wire_inside(&field), 1), key))
            return text_in(in, wire_inside(&field), 2);
    return "";
}

static struct block_origin origin_of(struct profile *in, struct wire sample)
{
    struct numbers locations = numbers_in(sample, 1);
    struct stack_builder stack = {0};
    struct wire_field line;

    for (size_t i = 0; i < locations.all.count && in->budget > 0; i++) {
        struct wire location = look_up(in, &in->locations, locations.all.items[i]);

        while (in->budget > 0 && wire_next(&location, &line)) {
            if (line.tag != TAG(4, BYTES))
                continue;

            struct wire function = look_up(in, &in->functions, number_in(wire_inside(&line), 1));
            const char *file = text_in(in, function, 4), *name = text_in(in, function, 2);

            stack_add_frame(&stack, file, (int64_t)number_in(wire_inside(&line), 2), name);
            in->budget -= (int64_t)(strlen(file) + strlen(name));
        }
    }
    free(locations.all.items);
    return stack_finish(&stack, in->host);
}

/* A sample is so many arrays of one size. An executable has no device, and may have a size of -1. */
static void take_sample(struct profile *in, struct wire sample)
{
    struct numbers values = numbers_in(sample, 2);
    int64_t count = values.all.count == 2 ? (int64_t)values.all.items[0] : 0;
    int64_t bytes = values.all.count == 2 ? MIN((int64_t)values.all.items[1], LARGEST_SAMPLE) : 0;
    const char *device = label_of(in, sample, "device");

    free(values.all.items);
    if (bytes <= 0 || !*device)
        return;

    struct block_origin origin = origin_of(in, sample);

    count = count > 0 && count <= MOST_ALIKE && bytes % count == 0 ? count : 1;
    in->budget -= count * (int64_t)sizeof(struct snapshot);
    for (int64_t i = 0; i < count; i++)
        host_add_snapshot(in->host, (struct snapshot){.allocator = device,
                                                      .free_bytes = UNKNOWN,
                                                      .lifetime_peak_bytes = UNKNOWN,
                                                      .fragmentation_share = NAN,
                                                      .is_older = true,
                                                      .address = in->host->snapshots.count + 1,
                                                      .bytes = bytes / count,
                                                      .requested_bytes = UNKNOWN,
                                                      .owner = origin.owner,
                                                      .stack = origin.stack});
}

static void add_up_devices(struct snapshots *snapshots)
{
    struct snapshot *all = snapshots->items;

    snapshots_sort(snapshots);
    for (size_t first = 0, end = 0; first < snapshots->count; first = end) {
        int64_t bytes = 0;

        for (; end < snapshots->count && all[end].allocator == all[first].allocator; end++)
            bytes = MIN(bytes + all[end].bytes, TIME_LIMIT);
        for (size_t i = first; i < end; i++)
            all[i].heap_bytes = bytes;
    }
}

static bool take_profile(struct profile *in, struct wire whole, struct error *err)
{
    if (!index_profile(in, whole))
        return error_set(err, ERROR_IO, "a pprof profile that is cut off or damaged");
    if (in->strings.count > 1 && starts_with(in->strings.items[1], STACKS_EXPORT_START))
        return error_set(err, ERROR_IO, "xpview's own export for pprof; open the profile that it was made from");
    if (in->types.count != 2 || !equals(text_in(in, in->types.items[0], 1), "allocations") ||
        !equals(text_in(in, in->types.items[1], 1), "space"))
        return error_set(err, ERROR_IO, "a pprof profile, but not of JAX's device memory; use: pprof -top FILE");
    for (size_t i = 0; i < in->samples.count && in->budget > 0; i++)
        take_sample(in, in->samples.items[i]);
    if (in->budget <= 0)
        return limit_refuse(LIMIT_EXPANSION, err);
    add_up_devices(&in->host->snapshots);
    host_diagnose(in->host, SEVERITY_NOTE, "live-arrays", 1,
                  "a device memory profile has the arrays that were live at one moment, and nothing of what a running "
                  "program uses inside");
    return in->host->snapshots.count ||
           error_set(err, ERROR_IO, "a device memory profile with no array in it; save it while the arrays are live");
}

static bool read_profile(struct reading *reading, struct error *err)
{
    struct profile in = {reading->host, .budget = expansion_budget(reading->source)};
    struct arena scratch = {0};
    struct wire whole = source_whole(reading->source, &scratch);

    whole.bad |= reading->source->cut_off;

    bool ok = take_profile(&in, whole, err);

    free(in.strings.items);
    free(in.samples.items);
    free(in.types.items);
    free(in.locations.all.items);
    free(in.functions.all.items);
    idmap_free(&in.locations.by_id);
    idmap_free(&in.functions.by_id);
    arena_free(&scratch);
    return ok;
}

/* It starts with a sample type, which is two small indices. No plane or module is as short as that. */
static bool is_profile(const struct head *head)
{
    const uint8_t *bytes = (const uint8_t *)head->bytes;

    return head->size >= 6 && bytes[0] == TAG(SAMPLE_TYPE, BYTES) && bytes[1] == 4 && bytes[2] == TAG(1, VARINT) &&
           bytes[4] == TAG(2, VARINT);
}

const struct reader pprof_format = {
    .name = "pprof",
    .yields = YIELDS_PROGRAMS,
    .rank = RANK_PROGRAMS,
    .shared_suffixes = "prof",
    .recognises = is_profile,
    .read = read_profile,
};
