#include "load/captures.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/text.h"
#include "load/origin.h"

/* A host's share of one capture: a file, or the parts of one trace. */
struct member {
    struct found_file file;
    struct origin origin;
    int64_t time_us;
    uint32_t writer;
    uint32_t capture;
};

struct splitter {
    VEC(struct member) members; /* by time */
    VEC(struct member) later_parts;
    struct intern writers, wholes;
    struct arena *arena;
};

static int by_time(const void *left, const void *right)
{
    const struct member *a = left, *b = right;

    return a->time_us != b->time_us ? COMPARE(a->time_us, b->time_us) : strverscmp(a->file.path, b->file.path);
}

static void read_origin(void *members, size_t i)
{
    struct member *member = (struct member *)members + i;

    member->origin = origin_of(&member->file);
}

static bool is_named_merged(const struct member *member)
{
    return strcasestr(base_name(member->file.path), "merged");
}

static int originals_first(const void *left, const void *right)
{
    const struct member *a = left, *b = right;

    if (is_named_merged(a) != is_named_merged(b))
        return COMPARE(is_named_merged(a), is_named_merged(b));
    if (strlen(a->file.path) != strlen(b->file.path))
        return COMPARE(strlen(a->file.path), strlen(b->file.path));
    return strcmp(a->file.path, b->file.path);
}

/* Tools that merge ranks, or add to a trace, save beside it a file that starts as it does. */
static void drop_repeats(struct splitter *in, struct omissions *omissions)
{
    struct idmap seen = {0};
    size_t kept = 0;

    vec_sort(&in->members, originals_first);
    for (size_t i = 0; i < in->members.count; i++) {
        const struct member *it = &in->members.items[i];
        uint64_t trace = hash_mix(it->origin.trace + 1, (uint64_t)it->origin.rank);
        uint64_t start = hash_mix(trace, (uint64_t)it->origin.from_us);
        bool is_identified = (it->origin.rank >= 0 || it->origin.trace) && it->origin.from_us != UNKNOWN;

        if (is_identified && idmap_get(&seen, is_named_merged(it) ? trace : start) != NONE &&
            !worker_in_name(it->file.path, in->arena) && !name_without_stage(it->file.path, in->arena)) {
            omit(omissions, it->file.path, OMITTED_REPEAT);
            continue;
        }
        if (!is_named_merged(it))
            idmap_put(&seen, trace, 0);
        idmap_put(&seen, start, 0);
        in->members.items[kept++] = *it;
    }
    in->members.count = kept;
    idmap_free(&seen);
}

/* Copying resets a file's time, so that counts only if some trace does not give its own. */
static void put_in_order(struct splitter *in)
{
    bool all_are_timed = true;

    for (size_t i = 0; i < in->members.count; i++)
        all_are_timed &= in->members.items[i].origin.from_us != UNKNOWN || !in->members.items[i].origin.is_kineto;
    for (size_t i = 0; i < in->members.count; i++) {
        struct member *it = &in->members.items[i];

        it->time_us = all_are_timed && it->origin.from_us != UNKNOWN
                          ? it->origin.from_us
                          : CLAMP(it->file.status.st_mtime, 0, INT64_MAX / 4000000) * 1000000;
    }
    vec_sort(&in->members, by_time);
}

static const char *whole_of(const struct member *member, struct arena *arena)
{
    const char *staged = name_without_stage(member->file.path, arena);

    if (staged || !member->origin.trace)
        return staged;
    return arena_printf(arena, "%" PRIx64 " %" PRIx64 " %" PRId64, member->origin.trace, member->origin.process,
                        member->origin.rank);
}

/* The first part of a trace stands for them all. */
static void set_later_parts_aside(struct splitter *in)
{
    size_t kept = 0;

    for (size_t i = 0; i < in->members.count; i++) {
        struct member it = in->members.items[i];
        size_t known = in->wholes.all.count;

        it.file.whole = whole_of(&it, in->arena);
        if (it.file.whole && intern_add(&in->wholes, it.file.whole, strlen(it.file.whole)) < known)
            vec_push(&in->later_parts, it);
        else
            in->members.items[kept++] = it;
    }
    in->members.count = kept;
}

/* Containers share their process ids. Traces that overlap in time are therefore of several processes. */
static struct idmap find_shared_processes(const struct splitter *in)
{
    struct idmap latest = {0}, shared = {0};

    for (uint32_t i = 0; i < in->members.count; i++) {
        const struct origin *origin = &in->members.items[i].origin;
        uint32_t before = idmap_get(&latest, origin->process);

        if (before != NONE && origin->from_us <= in->members.items[before].origin.last_us)
            idmap_put(&shared, origin->process, 0);
        idmap_put(&latest, origin->process, i);
    }
    idmap_free(&latest);
    return shared;
}

static const char *writer_of(const struct member *member, const struct idmap *shared, struct arena *arena)
{
    const struct origin *origin = &member->origin;
    const char *worker = worker_in_name(member->file.path, arena), *name = member->file.path;

    if (origin->rank >= 0)
        return arena_printf(arena, "/rank %" PRId64, origin->rank);
    if (origin->process && idmap_get(shared, origin->process) == NONE)
        return arena_printf(arena, "/process %" PRIx64, origin->process);
    if (worker && origin->is_kineto)
        return worker;
    /* Files of two formats with one stem are views of one capture. */
    return arena_printf(arena, "%.*s", (int)length_less_compression(name), name);
}

static void name_writers(struct splitter *in)
{
    struct idmap shared = find_shared_processes(in);

    for (size_t i = 0; i < in->members.count; i++) {
        const char *writer = writer_of(&in->members.items[i], &shared, &in->writers.arena);

        in->members.items[i].writer = intern_add(&in->writers, writer, strlen(writer));
    }
    idmap_free(&shared);
}

/* The last files of all writers go together, and so on back. That is sure if every rank of one job wrote as many,
 * whatever their machines' clocks say, and is the best guess for files that give no time. Returns the number of
 * captures, or 0 in any other case. */
static uint32_t number_by_turn(struct splitter *in)
{
    uint32_t *turns = xcalloc(in->writers.all.count, sizeof *turns), most = 0;
    bool is_one_job = true, has_times = false;

    for (size_t i = 0; i < in->members.count; i++) {
        const struct member *it = &in->members.items[i];

        turns[it->writer]++;
        most = MAX(most, turns[it->writer]);
        is_one_job &= it->origin.rank >= 0 && it->origin.world_size == in->members.items->origin.world_size;
        has_times |= it->origin.is_kineto || it->origin.from_us != UNKNOWN;
    }
    for (size_t i = 0; i < in->members.count; i++)
        in->members.items[i].capture = most - turns[in->members.items[i].writer]--;
    free(turns);
    return !has_times || (is_one_job && most * in->writers.all.count == in->members.count) ? most : 0;
}

/* The member before which the longest pause lies, among those after `first` and up to `last`. */
static size_t after_longest_pause(const struct member *members, size_t first, size_t last)
{
    size_t best = last;

    for (size_t i = last; i > first; i--)
        if (members[i].time_us - members[i - 1].time_us > members[best].time_us - members[best - 1].time_us)
            best = i;
    return best;
}

/* A script that is run again has another process id, and so only the time tells its traces apart. */
static bool is_rerun(const struct member *before, const struct member *member)
{
    if (before->origin.until_us != UNKNOWN && member->origin.until_us != UNKNOWN)
        return member->origin.from_us > before->origin.until_us;
    return before->origin.is_kineto && member->origin.is_kineto && before->origin.rank < 0 && member->origin.rank < 0 &&
           member->time_us - before->time_us > WIDEST_START_US;
}

/* Between two files that cannot be of one capture, the next capture starts after the longest pause. */
static uint32_t number_by_time(struct splitter *in)
{
    struct member *members = in->members.items;
    size_t *seen_until = xcalloc(in->writers.all.count, sizeof *seen_until), sized_until = 0, start = 0;
    uint32_t capture = 0;

    for (size_t i = 0; i < in->members.count; i++) {
        size_t clash_until = i && is_rerun(&members[i - 1], &members[i]) ? i : seen_until[members[i].writer];

        if (members[i].origin.world_size > 0) {
            if (sized_until && members[sized_until - 1].origin.world_size != members[i].origin.world_size)
                clash_until = MAX(clash_until, sized_until);
            sized_until = i + 1;
        }
        seen_until[members[i].writer] = i + 1;
        members[i].capture = capture;
        if (clash_until <= start)
            continue;
        start = after_longest_pause(members, clash_until - 1, i);
        capture++;
        for (size_t j = start; j <= i; j++)
            members[j].capture = capture;
    }
    free(seen_until);
    return capture + 1;
}

static void deal_members(const struct splitter *in, struct capture *captures)
{
    uint32_t *capture_of_whole = xcalloc(in->wholes.all.count, sizeof *capture_of_whole);

    for (size_t i = 0; i < in->members.count; i++) {
        const struct member *it = &in->members.items[i];

        vec_push(&captures[it->capture].files.all, it->file);
        captures[it->capture].world_size = MAX(captures[it->capture].world_size, it->origin.world_size);
        if (captures[it->capture].from_us == UNKNOWN)
            captures[it->capture].from_us = it->origin.from_us;
        if (it->file.whole)
            capture_of_whole[intern_find(&in->wholes, it->file.whole, strlen(it->file.whole))] = it->capture;
    }
    for (size_t i = 0; i < in->later_parts.count; i++) {
        const struct found_file *part = &in->later_parts.items[i].file;

        vec_push(&captures[capture_of_whole[intern_find(&in->wholes, part->whole, strlen(part->whole))]].files.all,
                 *part);
    }
    free(capture_of_whole);
}

struct captures split_captures(const struct found_files *files, struct omissions *omissions, struct arena *arena)
{
    struct splitter in = {.arena = arena};
    struct found_files common = {0};

    for (size_t i = 0; i < files->all.count; i++) {
        if (files->all.items[i].kind >= RANK_EVENTS)
            vec_push(&in.members, (struct member){.file = files->all.items[i]});
        else
            vec_push(&common.all, files->all.items[i]);
    }
    parallel_for(in.members.count, read_origin, in.members.items);
    drop_repeats(&in, omissions);
    put_in_order(&in);
    set_later_parts_aside(&in);
    name_writers(&in);

    uint32_t by_turn = number_by_turn(&in), count = by_turn ? by_turn : number_by_time(&in);
    struct captures captures = {arena_new(arena, struct capture, count), count};

    for (size_t i = 0; i < count; i++)
        captures.items[i].world_size = captures.items[i].from_us = UNKNOWN;
    deal_members(&in, captures.items);
    for (size_t i = 0; i < common.all.count; i++)
        vec_push(&captures.items[count - 1].files.all, common.all.items[i]);
    for (size_t i = 0; i < count; i++) {
        vec_sort(&captures.items[i].files.all, files_by_path);
        arena_adopt(arena, captures.items[i].files.all.items);
    }
    free(common.all.items);
    free(in.members.items);
    free(in.later_parts.items);
    intern_free(&in.writers);
    intern_free(&in.wholes);
    return captures;
}
