#include "analysis/memory/failures.h"

#include "analysis/memory/segments.h"
#include "base/builder.h"
#include "base/text.h"
#include "base/units.h"

/* Finding the holes takes a pass over the history, and a job that searches for its batch size fails very often. */
enum { MOST_MAPPED = 100 };
/* Less than this outside the allocator is the driver's context and the libraries' own. */
#define CONTEXT_BYTES (INT64_C(2) << 30)

static const char *const cause_names[] = {NULL, "capacity", "fragmentation", "other-process"};

#define BYTES(amount) format_bytes(amount).text

/* A caching allocator returns every free segment before it gives up, so what it holds idle is holes. Where the free
 * memory is not stated, it is less than the request. */
static enum failure_cause judge_allocator(struct failure_row *row)
{
    const struct failure *it = &row->is;
    bool is_limited = it->allowed_bytes != UNKNOWN;
    int64_t whole = is_limited                      ? it->allowed_bytes
                    : it->capacity_bytes != UNKNOWN ? it->capacity_bytes
                                                    : it->once_held_bytes;
    int64_t free_bytes = MAX(it->free_bytes, 0);

    row->idle_bytes = MAX(it->reserved_bytes - it->allocated_bytes, 0);
    if (whole != UNKNOWN)
        row->outside_bytes =
            MAX(whole - it->reserved_bytes - (it->free_bytes != UNKNOWN ? it->free_bytes : it->requested_bytes), 0);
    if (is_limited)
        free_bytes = CLAMP(whole - it->reserved_bytes, 0, free_bytes);
    if (row->outside_bytes > MAX(CONTEXT_BYTES, whole / 10) && it->requested_bytes <= whole - it->allocated_bytes)
        return CAUSE_OTHER_PROCESS;
    if (row->idle_bytes > it->reserved_bytes / 20 && it->requested_bytes <= free_bytes + row->idle_bytes)
        return CAUSE_FRAGMENTATION;
    return CAUSE_CAPACITY;
}

static enum failure_cause judge(struct failure_row *row)
{
    const struct failure *it = &row->is;

    if (it->is_of_program)
        return CAUSE_CAPACITY;
    if (it->requested_bytes == UNKNOWN)
        return CAUSE_UNTOLD;
    if (it->allocated_bytes != UNKNOWN && it->reserved_bytes != UNKNOWN)
        return judge_allocator(row);
    /* PyTorch's "free" leaves out what its allocator holds idle. */
    if (it->free_bytes != UNKNOWN && it->framework != IN_PYTORCH)
        return it->requested_bytes <= it->free_bytes ? CAUSE_FRAGMENTATION : CAUSE_CAPACITY;
    return it->capacity_bytes != UNKNOWN && add_known(it->requested_bytes, it->allocated_bytes) > it->capacity_bytes
               ? CAUSE_CAPACITY
               : CAUSE_UNTOLD;
}

static const char *say_asked(const struct failure_row *row, bool names_host, struct arena *arena)
{
    const struct failure *it = &row->is;
    struct builder out = {0};

    builder_add(&out, "Out of memory");
    if (it->device)
        builder_printf(&out, " %s %s", it->is_of_program ? "in" : "on", it->device);
    if (names_host || it->rank)
        builder_printf(&out, " of %s", row->host_name);
    if (it->requested_bytes != UNKNOWN && it->is_of_program)
        builder_printf(&out, ": the program needs %s", BYTES(it->requested_bytes));
    else if (it->requested_bytes != UNKNOWN)
        builder_printf(&out, ": %s asked for %s", it->owner ? it->owner : "the job", BYTES(it->requested_bytes));
    builder_add(&out, ".");
    return builder_finish(&out, arena);
}

static const char *say_found(const struct failure_row *row, struct arena *arena)
{
    const struct {
        int64_t bytes;
        const char *words;
    } parts[] = {{row->is.capacity_bytes, "in all"},
                 {row->is.allowed_bytes, "allowed"},
                 {row->is.allocated_bytes, "in use"},
                 {row->idle_bytes, "reserved but unused"},
                 {row->is.free_bytes, "free"}};
    struct builder out = {0};

    for (size_t i = 0; i < COUNT(parts); i++)
        if (parts[i].bytes != UNKNOWN)
            builder_printf(&out, "%s%s %s", out.text.count ? ", " : "", BYTES(parts[i].bytes), parts[i].words);
    if (!out.text.count)
        return NULL;
    builder_add(&out, ".");
    return builder_finish(&out, arena);
}

static const char *say_shortage(const struct failure_row *row, struct arena *arena)
{
    const struct failure *it = &row->is;
    int64_t room = it->is_of_program ? it->capacity_bytes : add_known(it->free_bytes, row->idle_bytes);

    if (!it->is_of_program && it->capacity_bytes != UNKNOWN && it->requested_bytes > it->capacity_bytes)
        return "Capacity: this one request is larger than the whole device.";
    if (it->allowed_bytes != UNKNOWN)
        return arena_printf(arena, "Capacity: the job needs more than the %s that it allows itself.",
                            BYTES(it->allowed_bytes));
    if (room != UNKNOWN && it->requested_bytes > room && (it->is_of_program || it->free_bytes != UNKNOWN))
        return arena_printf(arena, "Capacity: the job needs %s%s more than there is.",
                            it->is_of_program ? "" : "at least ", BYTES(it->requested_bytes - room));
    return "Capacity: the job's own memory fills the device.";
}

static const char *say_reason(const struct failure_row *row, struct arena *arena)
{
    const struct failure *it = &row->is;

    switch (row->cause) {
    case CAUSE_CAPACITY:
        return say_shortage(row, arena);
    case CAUSE_FRAGMENTATION:
        if (it->largest_free_bytes >= it->requested_bytes)
            return "Fragmentation: a hole is large enough, but belongs to another stream or pool.";
        return it->largest_free_bytes == UNKNOWN
                   ? "Fragmentation: enough is unused, but in no one piece."
                   : arena_printf(arena, "Fragmentation: enough is unused, but the largest hole is %s.",
                                  BYTES(it->largest_free_bytes));
    case CAUSE_OTHER_PROCESS:
        return arena_printf(arena, "Another process, or another library in this one, holds %s%s of the device.",
                            it->free_bytes == UNKNOWN || it->capacity_bytes == UNKNOWN ? "at least " : "",
                            BYTES(row->outside_bytes));
    default:
        return it->free_bytes == UNKNOWN
                   ? "The cause is unknown, since the file does not say what was free."
                   : "The cause is unknown, since the message ends before it says what was reserved.";
    }
}

/* An allocator's failures are in the order of its snapshots of them. */
static void locate(struct failure_row *row, const struct allocators *allocators, int64_t *positions)
{
    for (size_t i = 0; i < allocators->count; i++) {
        const struct allocator *one = &allocators->items[i];

        if (one->host != row->host || one->name != row->is.allocator)
            continue;
        while (positions[i] < one->count && one->snapshots[positions[i]].kind != SNAPSHOT_FAILURE)
            positions[i]++;
        if (positions[i] < one->count) {
            row->allocator = one;
            row->position = positions[i]++;
        }
    }
}

static bool is_in_scope(struct request *request, const struct failure_row *row)
{
    const struct failure *it = &row->is;
    const char *device = it->device ? it->device : "";

    if (!request_has_host(request, row->host) && !(it->rank && filter_matches(&request->hosts, it->rank)))
        return false;
    if (it->at_ps != UNKNOWN && (it->at_ps < request->range.from_ps || it->at_ps >= request->range.until_ps))
        return false;
    return allocator_is_in_scope(request, row->host, device);
}

static void explain(struct failure_row *row, bool maps_holes, struct request *request)
{
    struct arena *arena = request->arena, scratch = {0};

    if (row->allocator && maps_holes && row->is.largest_free_bytes == UNKNOWN)
        row->is.largest_free_bytes = segments_at(row->allocator, row->position, &scratch).largest_free_bytes;
    arena_free(&scratch);
    row->cause = judge(row);
    row->cause_name = cause_names[row->cause];
    row->asked = say_asked(row, request->run->hosts.count > 1, arena);
    row->found = say_found(row, arena);
    row->reason = say_reason(row, arena);
    row->message = arena_printf(arena, "%s %s%s%s%s", row->asked, row->found ? "There was " : "",
                                row->found ? row->found : "", row->found ? " " : "", row->reason);
}

struct failures failures_compute(struct request *request)
{
    struct allocators allocators =
        run_has_failures(request->run) ? allocators_compute(request) : (struct allocators){0};
    int64_t *positions = arena_new(request->arena, int64_t, allocators.count);
    VEC(struct failure_row) rows = {0};

    for (size_t h = 0; h < request->run->hosts.count; h++) {
        const struct host *host = request->run->hosts.items[h];

        for (size_t i = 0; i < host->failures.count && !is_cancelled(request->progress); i++) {
            struct failure_row row = {host->failures.items[i], host, NULL, UNKNOWN, .idle_bytes = UNKNOWN,
                                      .outside_bytes = UNKNOWN};

            row.host_name = row.is.rank ? row.is.rank : host->name;
            row.is.at_ps = row.is.at_ps == UNKNOWN ? UNKNOWN : row.is.at_ps + host->offset_ps;
            locate(&row, &allocators, positions);
            if (!is_in_scope(request, &row))
                continue;
            explain(&row, host->failures.count - i <= MOST_MAPPED, request);
            vec_push(&rows, row);
        }
    }
    return (struct failures){arena_adopt(request->arena, rows.items), rows.count};
}

const struct failure_row *telling_failure(const struct failures *failures)
{
    const struct failure_row *best = NULL;

    for (const struct failure_row *row = failures->rows; row && row < failures->rows + failures->count; row++)
        if (!best || (equals(row->host_name, best->host_name) && row->host == best->host) ||
            (row->host->segments.count && !best->host->segments.count) || (row->cause && !best->cause))
            best = row;
    return best;
}

bool run_has_failures(const struct run *run)
{
    for (size_t h = 0; h < run->hosts.count; h++)
        if (run->hosts.items[h]->failures.count)
            return true;
    return false;
}
