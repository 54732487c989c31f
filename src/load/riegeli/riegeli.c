#include "load/riegeli/riegeli.h"

#include "base/units.h"
#include "load/common/host_builder.h"
#include "load/riegeli/chunks.h"
#include "load/riegeli/pieces.h"
#include "load/xplane/xplane.h"

/* One thread unpacks the next chunks while another merges their pieces. */
struct merging {
    struct progress *progress;
    struct chunk_reader reader;
    struct chunk chunks[RELAY_BUFFERS];
    struct error refusal;

    struct pieces *pieces;
    size_t piece_count;
    atomic_bool has_failed;
    struct error *err;
};

static bool unpack_chunk(void *address, size_t buffer)
{
    struct merging *in = address;
    uint64_t before = in->reader.at;
    bool is_read =
        !in->has_failed && !is_cancelled(in->progress) && chunk_read(&in->reader, &in->chunks[buffer], &in->refusal);

    if (is_read)
        in->progress->done += in->reader.at - before;
    else
        in->chunks[buffer].sizes_left = (struct wire){0};
    return is_read;
}

static void merge_chunk(void *address, size_t buffer)
{
    struct merging *in = address;

    for (struct wire piece; !in->has_failed && chunk_next_record(&in->chunks[buffer], &piece); in->piece_count++)
        in->has_failed = !pieces_add(in->pieces, piece, in->err);
}

static bool merge_chunks(struct merging *in)
{
    parallel_relay(unpack_chunk, merge_chunk, in);
    for (size_t i = 0; i < RELAY_BUFFERS; i++)
        chunk_free(&in->chunks[i]);
    if (in->has_failed)
        return false;
    if (is_cancelled(in->progress))
        return error_set(in->err, ERROR_IO, "cancelled");
    if (in->refusal.kind) {
        *in->err = in->refusal;
        return false;
    }
    return in->piece_count ||
           error_set(in->err, ERROR_IO, "%s",
                     in->reader.damaged_bytes ? "damaged, and no chunk of it is sound; copy the original again"
                     : in->reader.is_cut_off  ? "cut off inside its first chunk, so nothing is left to show"
                                              : "a Riegeli file with no records: nothing was captured");
}

static void report_losses(struct host *host, const struct merging *in)
{
    const char *name = base_name(host->path), *plural = in->piece_count == 1 ? "" : "s";

    host_diagnose(host, SEVERITY_WARNING, "damaged", in->reader.damaged_bytes > 0,
                  arena_printf(&host->arena,
                               "%s is damaged: %s is left out, from byte %s; showing its %zu sound piece%s", name,
                               format_bytes((int64_t)in->reader.damaged_bytes).text,
                               format_count((int64_t)in->reader.first_damage).text, in->piece_count, plural));
    host_diagnose(
        host, SEVERITY_WARNING, "cut-off", in->reader.is_cut_off,
        arena_printf(&host->arena, "%s is cut off; showing its %zu complete piece%s", name, in->piece_count, plural));
}

static bool read_riegeli(struct reading *reading, struct error *err)
{
    struct host *host = reading->host;
    struct merging in = {.progress = reading->progress,
                         .reader.source = &host->source,
                         .pieces = pieces_new(reading->progress, err),
                         .err = err};

    if (!in.pieces)
        return false;

    bool ok = merge_chunks(&in);

    if (ok) {
        source_close(&host->source);
        ok = pieces_write(in.pieces, &host->source, err);
    }
    pieces_free(in.pieces);
    if (!ok)
        return false;
    in.progress->total += host->source.size;
    if (!xplane_read(host, false, in.progress, err))
        return false;
    report_losses(host, &in);
    return true;
}

/* The hash that starts every file, or that of its first chunk in case the other is damaged. */
static bool has_signature(const struct head *head)
{
    return memcmp(head->bytes, "\x83\xaf\x70\xd1\x0d\x88\x4a\x3f", 8) == 0 ||
           memcmp(head->bytes + 24, "\x91\xba\xc2\x3c\x92\x87\xe1\xa9", 8) == 0;
}

static bool is_named_so(const struct head *head)
{
    return suffix_length(head->path, riegeli_format.suffixes);
}

const struct reader riegeli_format = {
    .name = "riegeli",
    .yields = YIELDS_EVENTS,
    .rank = RANK_CAPTURE,
    .suffixes = "xplane.riegeli",
    .recognises = has_signature,
    .resembles = is_named_so,
    .read = read_riegeli,
};
