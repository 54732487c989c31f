/* A job's log: any text in which an allocation fails. The lines of its ranks may be mixed. */
#include <inttypes.h>
#include <stdlib.h>

#include "base/builder.h"
#include "base/limits.h"
#include "base/text.h"
#include "load/common/host_builder.h"
#include "load/memory/formats.h"
#include "load/memory/log_lines.h"
#include "load/memory/log_messages.h"

/* A listing ends when so many lines of its rank in a row are none of its own. */
enum { LONGEST_PAUSE = 40, MOST_WRAPS = 16 };

struct writer {
    struct warning warning;
    uint32_t failure; /* its last */
    int patience;     /* for the lines of that failure's listing */
    bool has_listed;  /* one of those had its prefix */
};

struct log {
    struct host *host;
    struct idmap by_rank;
    VEC(struct writer) writers;
    struct intern figures; /* in step with the host's failures, and with the listings */
    VEC(struct buffer_listing) listings;
    int64_t last_rank; /* to fail */
    bool has_warning;
};

static struct writer *writer_of(struct log *in, int64_t rank)
{
    if (idmap_get(&in->by_rank, (uint64_t)rank) == NONE) {
        idmap_put(&in->by_rank, (uint64_t)rank, (uint32_t)in->writers.count);
        vec_push(&in->writers, (struct writer){0});
    }
    return &in->writers.items[idmap_get(&in->by_rank, (uint64_t)rank)];
}

/* One failure is often printed twice, by a logger and by its exception. */
static void add_failure(struct log *in, struct writer *writer, struct log_line line, struct failure failure)
{
    const int64_t figures[] = {
        line.rank,
        (int64_t)hash_text(failure.framework == IN_PYTORCH && failure.device ? failure.device : ""),
        failure.requested_bytes,
        failure.allocated_bytes,
        failure.reserved_bytes,
        failure.free_bytes};

    writer->failure = intern_add(&in->figures, figures, sizeof figures);
    writer->has_listed = false;
    in->last_rank = line.rank;
    writer->patience = failure.framework == IN_XLA ? LONGEST_PAUSE : 0;
    if (writer->failure < in->listings.count) {
        in->host->failures.items[writer->failure].times++;
        return;
    }
    failure.rank = line.rank == UNKNOWN ? NULL : arena_printf(&in->host->arena, "%s %" PRId64, line.noun, line.rank);
    vec_push(&in->host->failures, failure);
    vec_push(&in->listings, BUFFER_LISTING_EMPTY);
}

static void take_listing_line(struct log *in, struct log_line line)
{
    /* A logger may put its prefix only on a message's first line. */
    bool is_borrowed = line.rank == UNKNOWN && !writer_of(in, UNKNOWN)->patience;
    uint32_t index = idmap_get(&in->by_rank, (uint64_t)(is_borrowed ? in->last_rank : line.rank));
    struct writer *writer = index != NONE ? &in->writers.items[index] : NULL;

    if (!writer || !writer->patience || (is_borrowed && writer->has_listed))
        return;

    bool is_listed = parse_listing_line(in->host, line.text, &in->listings.items[writer->failure]);

    writer->has_listed |= is_listed && !is_borrowed;
    writer->patience = is_listed ? LONGEST_PAUSE : writer->patience - 1;
}

static void take_line(struct log *in, struct log_line line)
{
    bool is_telling = may_tell_of_failure(line.text) && !may_tell_of_failure(line.repeated);
    struct failure failure;

    if (is_telling && parse_failure(in->host, line.text, writer_of(in, line.rank)->warning, &failure))
        add_failure(in, writer_of(in, line.rank), line, failure);
    else if (is_telling && parse_warning(in->host, line.text, &writer_of(in, line.rank)->warning))
        in->has_warning = true;
    else if (in->host->failures.count)
        take_listing_line(in, line);
}

/* A mail or a terminal may have wrapped PyTorch's long message. The lines that it took are read again as their own. */
static struct log_line unwrapped(struct log_lines *lines, struct log_line line, struct builder *text)
{
    uint64_t next = lines->stream.at;
    struct log_line more;

    text->text.count = 0;
    builder_printf(text, "%s", line.text);
    for (int i = 0; i < MOST_WRAPS && torch_message_goes_on(text->text.items) && log_next_line(lines, &more) &&
                    (more.rank == line.rank || more.rank == UNKNOWN) && !may_tell_of_failure(more.text);
         i++)
        torch_message_add(text, more.text + strspn(more.text, " "));
    lines->stream.at = next;
    return (struct log_line){text->text.items, line.rank, line.noun, ""};
}

static void add_heap(struct host *host, struct failure *failure, struct buffer_listing *listing)
{
    size_t number = host->stored.heaps.count + 1;

    failure->program = number > 1 ? arena_printf(&host->arena, "the failed program %zu", number) : "the failed program";
    for (size_t i = 0; i < listing->buffers.count; i++)
        listing->buffers.items[i].op.program = failure->program;
    vec_push(&host->stored.heaps,
             (struct heap){.program = failure->program,
                           .host = host,
                           .peak_bytes = listing->total_bytes,
                           .peak_unpadded_bytes = listing->padding_bytes == UNKNOWN
                                                      ? UNKNOWN
                                                      : MAX(listing->total_bytes - listing->padding_bytes, 0),
                           .arguments_bytes = listing->arguments_bytes,
                           .total_bytes = listing->total_bytes,
                           .fixed_bytes = UNKNOWN,
                           .peak_position = UNKNOWN,
                           .buffers = listing->buffers.items,
                           .buffer_count = listing->buffers.count,
                           .flaw = "a log lists only the largest buffers"});
}

/* The one moment that the log knows of its allocator. */
static void add_snapshot(struct host *host, struct failure *failure)
{
    const char *device = failure->device ? failure->device : "GPU";

    failure->allocator =
        host_text(host, failure->rank ? arena_printf(&host->arena, "%s of %s", device, failure->rank) : device);
    host_add_snapshot(host, (struct snapshot){.allocator = failure->allocator,
                                              .heap_bytes = failure->allocated_bytes,
                                              .free_bytes = failure->capacity_bytes >= failure->allocated_bytes
                                                                ? failure->capacity_bytes - failure->allocated_bytes
                                                                : UNKNOWN,
                                              .lifetime_peak_bytes = UNKNOWN,
                                              .fragmentation_share = NAN,
                                              .kind = SNAPSHOT_FAILURE,
                                              .bytes = failure->requested_bytes,
                                              .requested_bytes = UNKNOWN,
                                              .reserved_bytes = MAX(failure->reserved_bytes, 0)});
}

static bool read_log(struct reading *reading, struct error *err)
{
    struct host *host = reading->host;
    struct log_lines lines = {.stream = stream_open(reading->source, (struct extent){0, reading->source->size})};
    struct log in = {.host = host};
    struct log_line line;
    struct builder joined = {0};

    while (!is_cancelled(reading->progress) && in.writers.count <= limit_of(LIMIT_TRACKS) &&
           log_next_line(&lines, &line))
        take_line(&in, !*line.repeated && torch_message_goes_on(line.text) ? unwrapped(&lines, line, &joined) : line);
    free(joined.text.items);
    for (size_t i = 0; i < in.listings.count; i++) {
        arena_adopt(&host->arena, in.listings.items[i].buffers.items);
        if (in.listings.items[i].total_bytes != UNKNOWN)
            add_heap(host, &host->failures.items[i], &in.listings.items[i]);
        if (host->failures.items[i].allocated_bytes != UNKNOWN)
            add_snapshot(host, &host->failures.items[i]);
    }
    stream_close(&lines.stream);
    idmap_free(&in.by_rank);
    intern_free(&in.figures);
    free(in.writers.items);
    free(in.listings.items);
    if (!limit_check(LIMIT_TRACKS, in.writers.count, err))
        return false;
    if (host->failures.count)
        return true;
    return error_set(err, ERROR_IO, "%s",
                     in.has_warning
                         ? "a log in which an allocator warns of running out of memory, but no allocation fails"
                         : "a log that speaks of running out of memory, but in no words that give a size");
}

/* Ranks that append to one file, and its rotation, leave a few runs of zero bytes in it. A log of JSON has an object on
 * each line. */
static bool may_be_log(const struct head *head)
{
    size_t zeros = 0;

    for (size_t i = 0; i < head->size; i++) {
        zeros += !head->bytes[i] && (!i || head->bytes[i - 1]);
        if (zeros > head->size / 32 || ((uint8_t)head->bytes[i] < ' ' && !strchr("\a\b\t\n\f\r\x1b", head->bytes[i])))
            return false;
    }

    size_t first_line = strcspn(head->bytes, "\r\n");

    return !strstr(head->bytes, "\"traceEvents\"") &&
           (!head_is_json(head) || (first_line && head->bytes[0] == '{' && head->bytes[first_line - 1] == '}'));
}

static bool is_log(const struct head *head)
{
    struct log_lines lines = {
        .stream = stream_open(head->source, (struct extent){0, may_be_log(head) ? head->source->size : 0})};
    struct log_line line;
    bool is_telling = false;

    while (!is_telling && log_next_line(&lines, &line))
        is_telling = may_tell_of_failure(line.text);
    stream_close(&lines.stream);
    return is_telling;
}

/* It has no suffix, so a directory's logs are never searched, and never stand in the way of its profiles. */
const struct reader failure_log_format = {
    .name = "log",
    .yields = YIELDS_PROGRAMS,
    .rank = RANK_PROGRAMS,
    .recognises = is_log,
    .read = read_log,
};
