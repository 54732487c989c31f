/* What torch.cuda.memory._dump_snapshot() writes: the allocator's segments at the dump, and for each device the last
 * entries that led to them. The trace seldom starts from nothing, so its levels are worked back from the dump. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/limits.h"
#include "base/text.h"
#include "load/common/host_builder.h"
#include "load/memory/formats.h"
#include "load/memory/pickle.h"
#include "load/memory/stacks.h"

enum { MOST_DEVICES = 1024 };
#define LARGEST_BLOCK (INT64_C(1) << 56)

/* clang-format off */
#define EACH_WORD(X) \
    X(segments) X(device_traces) X(allocator_settings) X(expandable_segments) \
    X(device) X(address) X(total_size) X(is_expandable) X(blocks) X(state) X(inactive) X(requested_size) X(history) \
    X(action) X(addr) X(size) X(time_us) X(device_free) X(frames) X(filename) X(line) X(name) \
    X(alloc) X(free_completed) X(segment_alloc) X(segment_free) X(segment_map) X(segment_unmap) X(oom)
/* clang-format on */
#define DECLARE_WORD(word) pickled word;
#define FIND_WORD(word) in.words.word = pickle_word(&in.pickle, #word);

struct snapshot_reader {
    struct host *host;
    struct pickle pickle;
    struct {
        EACH_WORD(DECLARE_WORD)
    } words;
    struct idmap by_frames;
    VEC(struct block_origin) origins;
    int64_t budget, first_us;
    bool is_expandable;
};

/* One device's trace. */
struct replay {
    const char *allocator;
    struct snapshots *all;
    size_t first;      /* of its snapshots there */
    struct idmap live; /* by address: 1 + the snapshot that allocated it, or 0 once it is freed */
    size_t pass_start; /* the snapshots from here on are of the backward pass that is running, if one is */
    int64_t at_ps, allocated_bytes, reserved_bytes; /* the sizes count from the start of the trace */
};

#define GET(dict, key) pickle_get(&in->pickle, dict, in->words.key)
#define LIST(dict, key) pickle_list(&in->pickle, GET(dict, key))

static int64_t size_of(pickled value)
{
    int64_t size = pickle_integer(value);

    return CLAMP(size, 0, LARGEST_BLOCK);
}

/* 0 if it is missing. */
static int64_t number_of(pickled value)
{
    int64_t number = pickle_integer(value);

    return MAX(number, 0);
}

static bool spend(struct snapshot_reader *in, size_t bytes)
{
    in->budget -= (int64_t)bytes;
    return in->budget > 0;
}

static struct block_origin origin_of(struct snapshot_reader *in, struct pickled_list frames)
{
    uint32_t known = idmap_get(&in->by_frames, (uintptr_t)frames.items);
    struct stack_builder stack = {0};

    if (known != NONE)
        return in->origins.items[known];
    for (size_t i = 0; i < frames.count; i++)
        stack_add_frame(&stack, pickle_text(&in->pickle, GET(frames.items[i], filename)),
                        pickle_integer(GET(frames.items[i], line)),
                        pickle_text(&in->pickle, GET(frames.items[i], name)));
    spend(in, stack.text.text.count);
    idmap_put(&in->by_frames, (uintptr_t)frames.items, (uint32_t)in->origins.count);
    vec_push(&in->origins, stack_finish(&stack, in->host));
    return *vec_last(&in->origins);
}

static struct snapshot blank_snapshot(const struct replay *replay)
{
    return (struct snapshot){.at_ps = replay->at_ps,
                             .allocator = replay->allocator,
                             .free_bytes = UNKNOWN,
                             .lifetime_peak_bytes = UNKNOWN,
                             .fragmentation_share = NAN,
                             .bytes = UNKNOWN,
                             .requested_bytes = UNKNOWN};
}

static void set_origin(struct snapshot *snapshot, struct block_origin origin)
{
    snapshot->owner = origin.owner;
    snapshot->stack = origin.stack;
    snapshot->role = (uint8_t)origin.role;
}

/* What the backward pass allocates is a gradient only if it outlives that pass. The pass has ended when other Python
 * code allocates or frees; a free with its block's own stack was recorded without one. */
static void follow_block(struct replay *replay, struct snapshot *snapshot, struct block_origin origin)
{
    uint32_t earlier = snapshot->frees ? idmap_get(&replay->live, snapshot->address) : NONE;
    struct snapshot *block = earlier != NONE && earlier ? &replay->all->items[earlier - 1] : NULL;

    if (origin.stack && origin.role != BUFFER_GRADIENT && !(block && block->stack == origin.stack))
        replay->pass_start = replay->all->count;
    if (block && block->role == BUFFER_GRADIENT && earlier > replay->pass_start)
        block->role = BUFFER_TEMPORARY;
    if (!snapshot->frees)
        set_origin(snapshot, origin);
    idmap_put(&replay->live, snapshot->address, snapshot->frees ? 0 : (uint32_t)replay->all->count + 1);
}

static void take_failure(struct snapshot_reader *in, struct snapshot *snapshot, pickled entry)
{
    struct failure failure = failure_blank(IN_PYTORCH, snapshot->bytes);
    int64_t free_bytes = pickle_integer(GET(entry, device_free));

    set_origin(snapshot, origin_of(in, LIST(entry, frames)));
    failure.device = failure.allocator = snapshot->allocator;
    failure.owner = snapshot->owner;
    failure.at_ps = snapshot->at_ps;
    failure.free_bytes = free_bytes >= 0 ? MIN(free_bytes, LARGEST_BLOCK) : UNKNOWN;
    failure.has_expandable_segments = in->is_expandable;
    vec_push(&in->host->failures, failure);
}

/* Without times, as before 2024, each entry counts as a microsecond. */
static void advance_clock(struct snapshot_reader *in, struct replay *replay, pickled entry)
{
    int64_t us = pickle_integer(GET(entry, time_us)),
            elapsed_us = us > 0 ? us - in->first_us : replay->at_ps / 1000000 + 1;

    replay->at_ps = MAX(replay->at_ps, CLAMP(elapsed_us, 0, TIME_LIMIT / 4000000) * 1000000);
}

static void take_entry(struct snapshot_reader *in, struct replay *replay, pickled entry)
{
    pickled action = GET(entry, action);
    enum snapshot_kind kind;

    if (action == in->words.alloc || action == in->words.free_completed)
        kind = SNAPSHOT_BLOCK;
    else if (action == in->words.segment_alloc || action == in->words.segment_free)
        kind = SNAPSHOT_SEGMENT;
    else if (action == in->words.segment_map || action == in->words.segment_unmap)
        kind = SNAPSHOT_MAPPING;
    else if (action == in->words.oom)
        kind = SNAPSHOT_FAILURE;
    else
        return;
    advance_clock(in, replay, entry);

    struct snapshot snapshot = blank_snapshot(replay);
    int64_t *level = kind == SNAPSHOT_BLOCK ? &replay->allocated_bytes : &replay->reserved_bytes;

    snapshot.kind = (uint8_t)kind;
    snapshot.frees =
        action == in->words.free_completed || action == in->words.segment_free || action == in->words.segment_unmap;
    snapshot.bytes = size_of(GET(entry, size));
    if (kind == SNAPSHOT_FAILURE) {
        take_failure(in, &snapshot, entry);
    } else {
        snapshot.address = (uint64_t)number_of(GET(entry, addr));
        *level = CLAMP(*level + (snapshot.frees ? -snapshot.bytes : snapshot.bytes), -TIME_LIMIT, TIME_LIMIT);
    }
    if (kind == SNAPSHOT_BLOCK)
        follow_block(replay, &snapshot, origin_of(in, LIST(entry, frames)));
    snapshot.heap_bytes = replay->allocated_bytes;
    snapshot.reserved_bytes = replay->reserved_bytes;
    vec_push(replay->all, snapshot);
}

/* What the dump holds of one device. */
struct dumped {
    struct snapshots older; /* the blocks in use that the trace did not allocate */
    int64_t allocated_bytes, reserved_bytes;
};

/* Blocks tile their segment. Until late 2023 they had no address, and their stack was under "history". */
static void take_segment(struct snapshot_reader *in, const struct replay *replay, pickled segment,
                         struct dumped *dumped)
{
    struct pickled_list blocks = LIST(segment, blocks);
    struct segment whole = {replay->allocator, (uint64_t)number_of(GET(segment, address)),
                            size_of(GET(segment, total_size)), pickle_integer(GET(segment, is_expandable)) == 1};
    uint64_t address = whole.address;

    vec_push(&in->host->segments, whole);
    dumped->reserved_bytes = MIN(dumped->reserved_bytes + whole.bytes, TIME_LIMIT);
    for (size_t i = 0; i < blocks.count && spend(in, sizeof(struct snapshot)); i++) {
        pickled block = blocks.items[i];
        struct pickled_list history = LIST(block, history);
        struct snapshot snapshot = blank_snapshot(replay);
        uint32_t traced = idmap_get(&replay->live, address);
        int64_t requested = size_of(GET(block, requested_size)), granted = size_of(GET(block, size));

        snapshot.address = address;
        snapshot.bytes = requested ? requested : granted;
        address += (uint64_t)granted;
        if (GET(block, state) == in->words.inactive)
            continue;
        dumped->allocated_bytes = MIN(dumped->allocated_bytes + snapshot.bytes, TIME_LIMIT);
        if (traced == NONE || !traced) {
            set_origin(&snapshot, origin_of(in, LIST(history.count ? history.items[0] : block, frames)));
            vec_push(&dumped->older, snapshot);
        }
    }
}

/* Puts the older blocks before the trace, and raises its levels so that it ends as the dump does. */
static void settle_levels(struct host *host, struct replay *replay, struct dumped *dumped)
{
    struct snapshots *all = replay->all;
    int64_t allocated = dumped->allocated_bytes - replay->allocated_bytes;
    int64_t reserved = dumped->reserved_bytes - replay->reserved_bytes;
    size_t traced = all->count - replay->first;
    bool is_negative = false;

    vec_push(&dumped->older, blank_snapshot(replay));
    vec_reserve(all, dumped->older.count);

    struct snapshot *first = &all->items[replay->first];

    memmove(first + dumped->older.count, first, traced * sizeof *first);
    for (size_t i = 0; i < dumped->older.count; i++) {
        first[i] = dumped->older.items[i];
        first[i].is_older = true;
        first[i].at_ps = 0;
    }
    all->count += dumped->older.count;
    for (struct snapshot *it = first; it < all->items + all->count; it++) {
        is_negative |= it->heap_bytes + allocated < 0;
        it->heap_bytes = CLAMP(it->heap_bytes + allocated, 0, TIME_LIMIT);
        it->reserved_bytes = CLAMP(it->reserved_bytes + reserved, 0, TIME_LIMIT);
    }
    host_diagnose(host, SEVERITY_WARNING, "stale-trace", is_negative,
                  "the snapshot's history does not lead to its segments, so its levels are too low; dump it before "
                  "the recording is turned off");
}

static void complete_failures(const struct replay *replay, struct failure *first, struct failure *end)
{
    struct failure *failure = first;
    int64_t held_bytes = 0;

    for (size_t i = replay->first; i < replay->all->count; i++) {
        const struct snapshot *snapshot = &replay->all->items[i];

        held_bytes = MAX(held_bytes, snapshot->reserved_bytes);
        if (snapshot->kind == SNAPSHOT_FAILURE) {
            failure->allocated_bytes = snapshot->heap_bytes;
            failure->reserved_bytes = snapshot->reserved_bytes;
            held_bytes = MAX(held_bytes, add_known(snapshot->reserved_bytes, failure->free_bytes));
            failure++;
        }
    }
    for (failure = first; failure < end; failure++)
        failure->once_held_bytes = held_bytes;
}

static void take_device(struct snapshot_reader *in, int64_t device, struct pickled_list trace,
                        struct pickled_list segments)
{
    struct host *host = in->host;
    size_t failures = host->failures.count;
    char name[32];

    snprintf(name, sizeof name, "GPU %" PRId64, device);

    struct replay replay = {host_text(host, name), &host->snapshots, .first = host->snapshots.count};
    struct dumped dumped = {0};

    for (size_t i = 0; i < trace.count && spend(in, sizeof(struct snapshot)); i++)
        take_entry(in, &replay, trace.items[i]);
    for (size_t i = 0; i < segments.count && spend(in, 1); i++)
        if (number_of(GET(segments.items[i], device)) == device && size_of(GET(segments.items[i], total_size)))
            take_segment(in, &replay, segments.items[i], &dumped);
    if (dumped.reserved_bytes || host->snapshots.count > replay.first)
        settle_levels(host, &replay, &dumped);
    if (host->failures.count > failures)
        complete_failures(&replay, host->failures.items + failures, host->failures.items + host->failures.count);
    free(dumped.older.items);
    idmap_free(&replay.live);
}

static bool take_snapshot(struct snapshot_reader *in, struct error *err)
{
    pickled top = in->pickle.top;
    struct pickled_list traces = LIST(top, device_traces);
    /* torch.cuda.memory_snapshot() returns the segments alone. */
    struct pickled_list segments = pickle_list(&in->pickle, GET(top, segments) ? GET(top, segments) : top);
    int64_t devices = (int64_t)traces.count, untimed = 0;

    in->is_expandable = pickle_integer(GET(GET(top, allocator_settings), expandable_segments)) == 1;
    for (size_t i = 0; i < segments.count; i++)
        devices = MAX(devices, number_of(GET(segments.items[i], device)) + 1);
    if (devices > MOST_DEVICES)
        return error_set(err, ERROR_IO, "a damaged memory snapshot: it names device %" PRId64, devices - 1);
    for (size_t i = 0; i < traces.count; i++) {
        struct pickled_list trace = pickle_list(&in->pickle, traces.items[i]);
        int64_t us = trace.count ? pickle_integer(GET(trace.items[0], time_us)) : UNKNOWN;

        in->first_us = us > 0 && (!in->first_us || us < in->first_us) ? us : in->first_us;
        untimed += trace.count > 1 && us <= 0;
    }
    for (int64_t i = 0; i < devices; i++)
        take_device(in, i, pickle_list(&in->pickle, (size_t)i < traces.count ? traces.items[i] : PICKLED_OTHER),
                    segments);
    host_diagnose(in->host, SEVERITY_NOTE, "untimed-memory", untimed,
                  "the snapshot's history has no times, so each entry is drawn as one microsecond");
    if (in->budget <= 0)
        return limit_refuse(LIMIT_EXPANSION, err);
    return in->host->snapshots.count ||
           error_set(err, ERROR_IO,
                     "a memory snapshot with no memory in it; call torch.cuda.memory._record_memory_history() early, "
                     "and dump in the process that uses the GPU");
}

enum { LONGEST_LINE_END = 2 };

static bool read_snapshot(struct reading *reading, struct error *err)
{
    struct snapshot_reader in = {reading->host, .budget = expansion_budget(reading->source)};

    EACH_WORD(FIND_WORD)

    bool ok = pickle_read(&in.pickle, reading->source, reading->progress, err) && take_snapshot(&in, err);

    host_diagnose(
        reading->host, SEVERITY_ERROR, "unreadable", ok && reading->source->size > in.pickle.size + LONGEST_LINE_END,
        arena_printf(&reading->host->arena,
                     "%s goes on after its first snapshot, and the rest is left out; tail -c +%" PRIu64 " gives it",
                     base_name(reading->host->path), in.pickle.size + 1));
    pickle_free(&in.pickle);
    idmap_free(&in.by_frames);
    free(in.origins.items);
    return ok;
}

static bool has_word(const struct head *head, const char *word)
{
    return memmem(head->bytes, head->size, word, strlen(word));
}

static bool is_snapshot(const struct head *head)
{
    return head->size > 2 && (uint8_t)head->bytes[0] == 0x80 && head->bytes[1] >= 2 && head->bytes[1] <= 5 &&
           (has_word(head, "device_traces") || (has_word(head, "total_size") && has_word(head, "segment_type")));
}

const struct reader torch_snapshot_format = {
    .name = "snapshot",
    .yields = YIELDS_PROGRAMS,
    .rank = RANK_PROGRAMS,
    .shared_suffixes = "pickle pkl pt",
    .recognises = is_snapshot,
    .read = read_snapshot,
};
