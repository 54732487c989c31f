/* Ranks that were merged into one file. Each counts its correlations and other ids for itself, so each becomes a host,
 * as if it had a file of its own. */
#include <ctype.h>
#include <jansson.h>
#include <stdlib.h>

#include "base/limits.h"
#include "load/chrome/chrome.h"

#define SEVERAL (NONE - 1)

struct splitter {
    struct trace *whole;
    struct intern ranks; /* their labels, or their pids */
    uint32_t *rank_of;   /* by thread; NONE for what all share, which goes to the first */
    bool has_labels;
};

/* SGLang writes "[TP00-DP01] 1234" for a pid. Returns the length of all before the number, or 0. */
static size_t label_length(const char *pid)
{
    size_t inside = *pid == '[' ? strspn(pid + 1, "TDPE0123456789-") : 0;

    return inside > 2 && pid[2] == 'P' && isdigit((unsigned char)pid[3]) && starts_with(pid + 1 + inside, "] ")
               ? inside + strlen("[] ")
               : 0;
}

static void rank_by_labels(struct splitter *in)
{
    for (uint32_t text = 0; text < in->whole->records.texts.all.count; text++) {
        const struct interned *it = &in->whole->records.texts.all.items[text];
        size_t length = label_length(it->bytes);

        /* Of the texts, only threads and details have a zero byte inside. */
        if (length && strlen(it->bytes) < it->length)
            in->rank_of[text] = intern_add(&in->ranks, it->bytes + 1, length - strlen("[] "));
    }
    in->has_labels = in->ranks.all.count > 0;
}

static bool is_launch(const struct record *record)
{
    return record->category == CATEGORY_RUNTIME && record->link;
}

static bool is_launched(const struct record *record)
{
    return record_is_device_work(record) && record->link;
}

static void rank_by_launches(struct splitter *in)
{
    const struct records *records = &in->whole->records;

    for (const struct record *it = records->all.items; it < records->all.items + records->all.count; it++) {
        const char *pid = is_launch(it) && in->rank_of[it->thread] == NONE ? trace_text(in->whole, it->thread) : NULL;

        if (pid)
            in->rank_of[it->thread] = intern_add(&in->ranks, pid, strlen(pid));
    }
}

/* Notes one more rank for the key. Returns whether it has several. */
static bool note_rank(struct idmap *ranks, uint64_t key, uint32_t rank)
{
    bool has_other = idmap_get(ranks, key) != NONE && idmap_get(ranks, key) != rank;

    idmap_put(ranks, key, has_other ? SEVERAL : rank);
    return has_other;
}

/* A device is tied to a process by the correlations that no other process has. Returns whether each process has
 * devices of its own, and each device a process. */
static bool tie_devices(struct splitter *in, const struct idmap *launchers)
{
    const struct records *records = &in->whole->records;
    const struct record *end = records->all.items + records->all.count;
    struct idmap owners = {0}, served = {0};
    bool all_are_tied = true;

    for (const struct record *it = records->all.items; it < end; it++)
        if (is_launched(it) && idmap_get(launchers, it->link) < SEVERAL)
            note_rank(&owners, hash_text(trace_text(in->whole, it->thread)), idmap_get(launchers, it->link));
    for (const struct record *it = records->all.items; it < end; it++) {
        if (is_launched(it)) {
            uint32_t owner = idmap_get(&owners, hash_text(trace_text(in->whole, it->thread)));

            all_are_tied &= owner < SEVERAL;
            idmap_put(&served, owner, 0);
        }
    }
    all_are_tied &= served.count == in->ranks.all.count;
    for (uint32_t text = 0; all_are_tied && text < records->texts.all.count; text++) {
        const char *pid = trace_text(in->whole, text);
        uint32_t owner = idmap_get(&owners, hash_text(pid));

        if (in->rank_of[text] == NONE)
            in->rank_of[text] = owner != NONE ? owner : intern_find(&in->ranks, pid, strlen(pid));
    }
    idmap_free(&owners);
    idmap_free(&served);
    return all_are_tied;
}

static void untie_kernels(struct trace *trace, const struct idmap *launchers)
{
    int64_t count = 0;

    for (size_t i = 0; i < trace->records.all.count; i++) {
        struct record *record = &trace->records.all.items[i];

        if (is_launched(record) && idmap_get(launchers, record->link) == SEVERAL) {
            record->link = 0;
            count++;
        }
    }
    host_diagnose(trace->host, SEVERITY_WARNING, "merged-ranks", count,
                  "several processes in this file have a kernel's correlation, so it is an op of its own; open the "
                  "ranks' own files, or give each rank a path of its own");
}

/* Other tools keep the pids as they are. Returns whether the processes can be parted, and have to be. */
static bool part_by_correlations(struct splitter *in)
{
    const struct records *records = &in->whole->records;
    struct idmap launchers = {0};
    bool collide = false;

    rank_by_launches(in);
    for (size_t i = 0; in->ranks.all.count > 1 && i < records->all.count; i++)
        if (is_launch(&records->all.items[i]))
            collide |= note_rank(&launchers, records->all.items[i].link, in->rank_of[records->all.items[i].thread]);

    bool parts = collide && tie_devices(in, &launchers);

    if (collide && !parts)
        untie_kernels(in->whole, &launchers);
    host_diagnose(in->whole->host, SEVERITY_WARNING, "merged-ranks", parts,
                  "this file has several processes that each count their own correlations; each is shown as a host");
    idmap_free(&launchers);
    return parts;
}

static uint32_t copy_text(struct records *into, const struct trace *from, uint32_t text, bool is_thread)
{
    const struct interned *it = &from->records.texts.all.items[text];
    size_t skipped = is_thread ? label_length(it->bytes) : 0;

    return intern_add(&into->texts, it->bytes + skipped, it->length - skipped);
}

static struct records *records_for(const struct splitter *in, struct trace *ranks, uint32_t thread)
{
    return &ranks[in->rank_of[thread] == NONE ? 0 : in->rank_of[thread]].records;
}

static void deal_records(const struct splitter *in, struct trace *ranks)
{
    const struct records *from = &in->whole->records;
    size_t next_id = 0;

    for (size_t i = 0; i < from->all.count; i++) {
        struct record record = from->all.items[i];
        struct records *into = records_for(in, ranks, record.thread);

        for (; next_id < from->external_ids.count && from->external_ids.items[next_id].record == i; next_id++)
            vec_push(&into->external_ids,
                     (struct external_id){(uint32_t)into->all.count, from->external_ids.items[next_id].id});
        record.name = copy_text(into, in->whole, record.name, false);
        record.thread = copy_text(into, in->whole, record.thread, true);
        if (record.category == CATEGORY_MEMORY || record.category == CATEGORY_COPY) {
            vec_push(&into->amounts, from->amounts.items[record.details]);
            record.details = (uint32_t)into->amounts.count - 1;
        } else if (record.details != NONE) {
            record.details = copy_text(into, in->whole, record.details, false);
        }
        vec_push(&into->all, record);
    }
    for (size_t i = 0; i < from->namings.count; i++) {
        struct naming naming = from->namings.items[i];
        struct records *into = records_for(in, ranks, naming.thread);

        naming.thread = copy_text(into, in->whole, naming.thread, true);
        naming.text = copy_text(into, in->whole, naming.text, false);
        vec_push(&into->namings, naming);
    }
}

/* The keys at the top of the file are the first rank's. A label with one part is the rank's number. */
static struct trace start_rank(const struct splitter *in, uint32_t rank, struct host *host)
{
    const char *label = in->ranks.all.items[rank].bytes;
    struct trace trace = *in->whole;

    trace.host = host;
    trace.records = (struct records){.is_kineto = true, .untimed = rank ? 0 : in->whole->records.untimed};
    trace.devices = json_incref(in->whole->devices);
    trace.rank = in->has_labels ? json_whole(slice_of(label + strlen("TP"))) : UNKNOWN;
    trace.machine = trace.rank >= 0 ? "" : arena_printf(&host->arena, in->has_labels ? "%s" : "process %s", label);
    return trace;
}

struct traces chrome_split_ranks(struct trace *trace, struct reading *in)
{
    struct splitter splitter = {.whole = trace};
    struct traces ranks = {0};

    if (!trace->records.is_kineto || !trace->records.all.count)
        return ranks;
    splitter.rank_of = xcalloc(trace->records.texts.all.count, sizeof *splitter.rank_of);
    memset(splitter.rank_of, 0xff, trace->records.texts.all.count * sizeof *splitter.rank_of);
    rank_by_labels(&splitter);
    if ((splitter.has_labels || part_by_correlations(&splitter)) &&
        splitter.ranks.all.count <= limit_of(LIMIT_TRACKS)) {
        vec_push(&ranks.all, start_rank(&splitter, 0, trace->host));
        for (uint32_t rank = 1; rank < splitter.ranks.all.count; rank++)
            vec_push(&ranks.all, start_rank(&splitter, rank, reading_add_host(in)));
        deal_records(&splitter, ranks.all.items);
        records_free(&trace->records);
        json_decref(trace->devices);
        *trace = ranks.all.items[0];
        memmove(ranks.all.items, ranks.all.items + 1, --ranks.all.count * sizeof *ranks.all.items);
    }
    free(splitter.rank_of);
    intern_free(&splitter.ranks);
    return ranks;
}
