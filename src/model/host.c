#include "model/host.h"

#include <stdlib.h>

#include "base/text.h"

struct process process_blank(const char *name, enum process_kind kind)
{
    const char *colon = strchr(name, ':');

    return (struct process){.name = name,
                            .short_name = colon && name[0] == '/' ? colon + 1 : name,
                            .chip = "",
                            .kind = kind,
                            .position = POSITION_UNKNOWN,
                            .peaks = {.flops = NAN, .hbm = NAN, .on_chip = {{NAN, NAN}, {NAN, NAN}, {NAN, NAN}}}};
}

struct host *host_new(const char *path)
{
    struct host *host = xcalloc(1, sizeof *host);

    host->name = host->path = host_text(host, path);
    host->epoch_ns = UNKNOWN;
    host->span = NO_TIME;
    host->has = HAS_EVENTS | HAS_CLOCK | HAS_TIMES;
    host->hints = (struct hints){"", "", ""};
    host->source.fd = -1;
    host->results = memo_new();
    return host;
}

const char *host_text(struct host *host, const char *text)
{
    return intern_text(&host->strings, text, strlen(text));
}

void host_diagnose(struct host *host, enum severity severity, const char *code, int64_t count, const char *message)
{
    if (!count)
        return;
    message = host_text(host, message);
    for (size_t i = 0; i < host->diagnostics.count; i++) {
        if (host->diagnostics.items[i].message == message) {
            host->diagnostics.items[i].count += count;
            return;
        }
    }
    vec_push(&host->diagnostics, (struct diagnostic){severity, code, message, count});
}

void host_note_fact(struct host *host, const char *name, const char *value)
{
    if (*value)
        vec_push(&host->facts, (struct fact){host_text(host, name), host_text(host, value)});
}

static int by_allocator_then_time(const void *left, const void *right)
{
    const struct snapshot *a = left, *b = right;

    if (a->allocator != b->allocator)
        return strverscmp(a->allocator, b->allocator);
    return a->at_ps != b->at_ps ? COMPARE(a->at_ps, b->at_ps) : COMPARE(a->order, b->order);
}

void snapshots_sort(struct snapshots *snapshots)
{
    bool is_sorted = true;

    for (uint32_t i = 0; i < snapshots->count; i++) {
        snapshots->items[i].order = i;
        is_sorted &= !i || by_allocator_then_time(&snapshots->items[i - 1], &snapshots->items[i]) < 0;
    }
    if (!is_sorted)
        vec_sort(snapshots, by_allocator_then_time);
}

static const void *read_snapshots(const void *owner, uint64_t only_peaks, struct arena *arena)
{
    const struct host *host = owner;
    struct snapshots *all = arena_new(arena, struct snapshots, 1);

    if (source_is_intact(&host->source))
        host->read_snapshots(host, only_peaks, all, arena);
    snapshots_sort(all);
    arena_adopt(arena, all->items);
    return all;
}

const struct snapshots *host_snapshots(const struct host *host)
{
    return host->read_snapshots ? memo_get(host->results, read_snapshots, host, false) : &host->snapshots;
}

const struct snapshots *host_peak_snapshots(const struct host *host)
{
    return host->read_snapshots ? memo_get(host->results, read_snapshots, host, true) : &host->snapshots;
}

void host_free(struct host *host)
{
    if (!host)
        return;
    memo_free(host->results);
    if (host->close_reader)
        host->close_reader(host->reader);
    source_close(&host->source);
    free(host->processes.items);
    free(host->tracks.items);
    free(host->labels.items);
    free(host->ops.items);
    free(host->programs.items);
    free(host->diagnostics.items);
    free(host->snapshots.items);
    free(host->segments.items);
    free(host->failures.items);
    free(host->metrics.items);
    free(host->facts.items);
    free(host->stored.steps.items);
    free(host->stored.kernels.items);
    free(host->stored.functions.items);
    free(host->stored.iterators.items);
    free(host->stored.collectives.items);
    free(host->stored.heaps.items);
    free(host->stored.peak_blocks.items);
    free(host->stored.nodes.items);
    intern_free(&host->strings);
    arena_free(&host->arena);
    free(host);
}

int64_t host_event_count(const struct host *host)
{
    int64_t count = host->stored.event_count;

    for (size_t i = 0; i < host->tracks.count; i++)
        count += (int64_t)host->tracks.items[i].event_count;
    return count;
}

const struct program *host_find_program(const struct host *host, uint64_t id)
{
    for (size_t i = 0; i < host->programs.count; i++)
        if (host->programs.items[i].id == id)
            return &host->programs.items[i];
    return NULL;
}

bool host_event_arguments(const struct host *host, const struct track *track, struct event_ref ref,
                          struct arguments *out)
{
    *out = (struct arguments){0};
    return !track_has_arguments(track, ref) ||
           (source_is_intact(&host->source) && host->read_arguments(host, track, ref, out));
}

void arguments_free(struct arguments *arguments)
{
    free(arguments->list.items);
    arena_free(&arguments->arena);
}

bool run_check_files(const struct run *run, struct error *err)
{
    for (size_t i = 0; i < run->hosts.count; i++)
        if (!source_check(&run->hosts.items[i]->source, base_name(run->hosts.items[i]->path), err))
            return false;
    return !run->baseline || run_check_files(run->baseline, err);
}

void run_free(struct run *run)
{
    if (!run)
        return;
    for (size_t i = 0; i < run->hosts.count; i++)
        host_free(run->hosts.items[i]);
    run_free(run->baseline);
    free(run->files.items);
    free(run->hosts.items);
    free(run->diagnostics.items);
    arena_free(&run->arena);
    free(run);
}
