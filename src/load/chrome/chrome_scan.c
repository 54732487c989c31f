/* The array of events, scanned in chunks side by side. Each chunk guesses where its first event starts; the guess
 * stands only if the chunk before it stops just there, so the result is that of one scan from the start. */
#include <stdlib.h>

#include "load/chrome/chrome.h"

enum { CHUNK = 4 << 20, WINDOW = 128 << 10, LOOK_AHEAD = 64, LARGEST_EVENT = 64 << 20 };

struct chunk {
    uint64_t from, until; /* it has the events that start in between */
    uint64_t first, stop; /* where its first event starts, and the next chunk's */
    bool is_unreadable;
    struct records records;
};

struct scanner {
    struct chunk *chunk;
    struct json_window window;
    struct chrome_event event;
    struct builder buffer;
};

struct chunks {
    const struct trace *trace;
    VEC(struct chunk) all;
    size_t first; /* of those that are being scanned */
};

/* Leaves the scanner after the event, or where it failed. */
static bool parse_at(struct scanner *in, uint64_t offset, struct json *json)
{
    for (size_t size = 1; size <= 4 * (size_t)LARGEST_EVENT;
         size = MAX(WINDOW, 4 * (size_t)(json->end - in->window.bytes) * (in->window.held.offset == offset))) {
        if (!json_window_view(&in->window, offset, size, json)) {
            in->chunk->is_unreadable = true;
            return false;
        }

        bool parsed = chrome_parse_event(json, &in->event);

        if (json->end - json->at > LOOK_AHEAD || json_window_reaches_end(&in->window))
            return parsed;
    }
    return false;
}

/* 0 at the end of the file. */
static char byte_at(struct scanner *in, uint64_t offset)
{
    struct json json;

    if (offset - in->window.held.offset < in->window.held.size)
        return in->window.bytes[offset - in->window.held.offset];
    if (offset >= in->window.source->size)
        return 0;
    in->chunk->is_unreadable |= !json_window_view(&in->window, offset, WINDOW, &json);
    return *json.at;
}

/* The first object after a comma or a line's end that reads as an event; the size of the file if there is none. */
static uint64_t find_event(struct scanner *in, uint64_t offset, uint64_t until)
{
    struct json json;

    for (bool after_comma = false; offset < until && !in->chunk->is_unreadable; offset++) {
        char byte = byte_at(in, offset);

        if (byte == '{' && after_comma && parse_at(in, offset, &json) && in->event.phase.text.length == 1)
            return offset;
        after_comma = byte == ',' || byte == '\n' || (after_comma && (uint8_t)byte <= ' ');
    }
    return in->window.source->size;
}

/* An event has one phase and one time, and damage seldom takes both keys. */
static int64_t count_events(struct scanner *in, uint64_t offset, uint64_t until)
{
    int64_t phases = 0, times = 0;

    for (char last[4] = ""; offset < until && !in->chunk->is_unreadable; offset++) {
        memmove(last, last + 1, sizeof last - 1);
        last[sizeof last - 1] = byte_at(in, offset);
        phases += memcmp(last, "\"ph\"", sizeof last) == 0;
        times += memcmp(last, "\"ts\"", sizeof last) == 0;
    }
    return MAX(MAX(phases, times), 1);
}

/* With all the broken ones that follow it. */
static void skip_event(struct scanner *in, uint64_t *offset)
{
    struct records *records = &in->chunk->records;
    uint64_t size = in->window.source->size, next = find_event(in, *offset + 1, size), last = size;

    while (next == size && last > *offset && (uint8_t)byte_at(in, last - 1) <= ' ')
        last--;

    /* A broken event at the very end of a file that was never closed is only cut off. */
    bool is_cut_off = next == size && byte_at(in, last - 1) != ']' && byte_at(in, last - 1) != '}';

    records->first_skipped_at = records->skipped ? records->first_skipped_at : *offset;
    records->skipped += count_events(in, *offset, next) - is_cut_off;
    records->end = next < size || is_cut_off ? 0 : size;
    *offset = next;
}

static void scan_from(struct scanner *in, uint64_t offset)
{
    struct chunk *chunk = in->chunk;
    struct json json;

    for (chunk->first = offset; offset < in->window.source->size && !chunk->is_unreadable;) {
        char byte = byte_at(in, offset);

        if (byte == ',' || (uint8_t)byte <= ' ') {
            offset++;
        } else if (byte == ']') {
            chunk->records.end = offset + 1;
            break;
        } else if (offset >= chunk->until) {
            break;
        } else if (parse_at(in, offset, &json)) {
            chrome_record_event(&chunk->records, &in->event, offset, &in->buffer);
            chunk->records.repaired += json.repairs > 0;
            chunk->records.broken_arguments += in->event.broken_arguments;
            offset = json_window_offset(&in->window, json.at);
        } else {
            skip_event(in, &offset);
        }
    }
    chunk->stop = offset;
}

static void scan_chunk(const struct trace *trace, struct chunk *chunk, bool guesses)
{
    struct scanner in = {.chunk = chunk, .window.source = &trace->host->source};

    scan_from(&in, guesses ? find_event(&in, chunk->from, chunk->until) : chunk->from);
    free(in.window.bytes);
    free(in.event.arguments.items);
    free(in.buffer.text.items);
}

static void scan_one(void *context, size_t i)
{
    struct chunks *chunks = context;

    i += chunks->first;
    if (!is_cancelled(chunks->trace->progress))
        scan_chunk(chunks->trace, &chunks->all.items[i], i > 0);
    chunks->trace->progress->done += chunks->all.items[i].until - chunks->all.items[i].from;
}

void records_free(struct records *records)
{
    free(records->all.items);
    intern_free(&records->texts);
    free(records->amounts.items);
    free(records->namings.items);
    free(records->external_ids.items);
    *records = (struct records){0};
}

static void append(struct records *into, const struct records *from)
{
    uint32_t *texts = xcalloc(from->texts.all.count, sizeof *texts);

    for (size_t i = 0; i < from->texts.all.count; i++)
        texts[i] = intern_add(&into->texts, from->texts.all.items[i].bytes, from->texts.all.items[i].length);
    for (size_t i = 0; i < from->external_ids.count; i++)
        vec_push(&into->external_ids,
                 (struct external_id){from->external_ids.items[i].record + (uint32_t)into->all.count,
                                      from->external_ids.items[i].id});
    for (size_t i = 0; i < from->all.count; i++) {
        struct record record = from->all.items[i];

        record.name = texts[record.name];
        record.thread = texts[record.thread];
        if (record.category == CATEGORY_MEMORY || record.category == CATEGORY_COPY)
            record.details += (uint32_t)into->amounts.count;
        else if (record.details != NONE)
            record.details = texts[record.details];
        vec_push(&into->all, record);
    }
    for (size_t i = 0; i < from->amounts.count; i++)
        vec_push(&into->amounts, from->amounts.items[i]);
    for (const struct naming *it = from->namings.items; it && it < from->namings.items + from->namings.count; it++)
        vec_push(&into->namings, (struct naming){texts[it->thread], texts[it->text], it->kind});
    into->first_skipped_at = into->skipped ? into->first_skipped_at : from->first_skipped_at;
    into->skipped += from->skipped;
    into->repaired += from->repaired;
    into->broken_arguments += from->broken_arguments;
    into->untimed += from->untimed;
    into->is_kineto |= from->is_kineto;
    into->end = from->end;
    free(texts);
}

/* Takes the chunks' events, up to the closing bracket. False if the file could not be read. */
static bool join_chunks(struct trace *trace, struct chunks *chunks, size_t count)
{
    bool readable = true;

    for (size_t i = chunks->first; i < chunks->first + count; i++) {
        struct chunk *chunk = &chunks->all.items[i];

        if (readable && !trace->records.end && !is_cancelled(trace->progress)) {
            if (i && chunk->first != chunk[-1].stop) {
                records_free(&chunk->records);
                chunk->from = chunk[-1].stop;
                scan_chunk(trace, chunk, false);
            }
            append(&trace->records, &chunk->records);
            readable = !chunk->is_unreadable;
        }
        records_free(&chunk->records);
    }
    return readable;
}

bool chrome_scan(struct trace *trace, uint64_t start)
{
    struct chunks chunks = {.trace = trace};
    bool readable = true;

    for (uint64_t from = start; from < trace->host->source.size; from += CHUNK)
        vec_push(&chunks.all, (struct chunk){.from = from, .until = MIN(from + CHUNK, trace->host->source.size)});
    /* In waves that double, since other traces may follow this one in the file. */
    while (readable && !trace->records.end && chunks.first < chunks.all.count) {
        size_t count = MIN(MAX(chunks.first, 2 * parallel_threads()), chunks.all.count - chunks.first);

        parallel_for(count, scan_one, &chunks);
        readable = join_chunks(trace, &chunks, count);
        chunks.first += count;
    }
    free(chunks.all.items);
    return readable;
}
