/* Allocator events, as snapshots. */
#include "load/xplane.h"

static const char *type_name(uint64_t type)
{
    static const char *const names[] = {
        NULL,        "float",  "double",     "int32",  "uint8",    "int16",   "int8",     "string",
        "complex64", "int64",  "bool",       "qint8",  "quint8",   "qint32",  "bfloat16", "qint16",
        "quint16",   "uint16", "complex128", "half",   "resource", "variant", "uint32",   "uint64",
        "float8",    "float8", "float8",     "float8", "float8",   "int4",    "uint4"};

    /* A reference to a type is 100 more. */
    return type % 100 < COUNT(names) ? names[type % 100] : NULL;
}

static int64_t amount(const struct line *line, const struct known_stats *stats, enum stat_id id)
{
    int64_t value = (int64_t)stat_bits(line->plane, stats, id);

    return has_stat(stats, id) && value >= 0 && value < TIME_LIMIT ? value : UNKNOWN;
}

static const char *text(struct line *line, const struct known_stats *stats, enum stat_id id)
{
    const char *value = has_stat(stats, id) ? xstat_text(line->plane, &stats->of[id], &line->strings) : "";

    return *value && !is_one_of(value, "(null) dummy") ? value : NULL;
}

void xplane_add_snapshot(struct line *line, const struct known_stats *stats, int64_t at_ps, bool frees)
{
    struct snapshot snapshot = {
        .at_ps = at_ps,
        .allocator = text(line, stats, has_stat(stats, STAT_ALLOCATOR) ? STAT_ALLOCATOR : STAT_DEVICE_ORDINAL),
        .heap_bytes = amount(line, stats, STAT_HEAP_BYTES),
        .stack_bytes = MAX(amount(line, stats, STAT_STACK_BYTES), 0),
        .free_bytes = amount(line, stats, STAT_FREE_BYTES),
        .lifetime_peak_bytes = amount(line, stats, STAT_LIFETIME_PEAK),
        .fragmentation_share = has_stat(stats, STAT_FRAGMENTATION) ? xstat_real(&stats->of[STAT_FRAGMENTATION]) : NAN,
        .frees = frees,
        .address = stat_bits(line->plane, stats, STAT_ADDRESS),
        .bytes = amount(line, stats, STAT_GRANTED),
        .requested_bytes = amount(line, stats, STAT_REQUESTED),
        .owner = text(line, stats, STAT_TF_OP),
        .region = text(line, stats, STAT_REGION),
        .type = type_name(stat_bits(line->plane, stats, STAT_DATA_TYPE)),
        .shape = text(line, stats, STAT_SHAPE),
    };

    if (snapshot.allocator && snapshot.heap_bytes != UNKNOWN)
        vec_push(&line->snapshots, snapshot);
}

void xplane_keep_snapshots(struct host *host, const struct line *line)
{
    for (size_t i = 0; i < line->snapshots.count; i++) {
        struct snapshot snapshot = line->snapshots.items[i];
        const char **texts[] = {&snapshot.allocator, &snapshot.owner, &snapshot.region, &snapshot.shape};

        for (size_t j = 0; j < COUNT(texts); j++)
            *texts[j] = *texts[j] ? host_text(host, *texts[j]) : NULL;
        snapshot.at_ps += line->shift_ps;
        vec_push(&host->snapshots, snapshot);
    }
}
