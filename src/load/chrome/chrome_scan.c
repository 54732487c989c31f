/* The array of events, scanned in chunks side by side. Each chunk guesses where its first event starts; the guess
 * stands only if the chunk before it stops just there, so the result is that of one scan from the start. The file may
 * still be unpacking, so its end is known only on getting there, and the chunks in hand stay within its look-back. */
#include <stdio.h>
#include <stdlib.h>

#include "base/spool.h"
#include "load/chrome/chrome.h"

#define NOWHERE UINT64_MAX

enum { CHUNK = 32 * SPOOL_BLOCK, WINDOW = 4 * SPOOL_BLOCK, LOOK_AHEAD = 64, LARGEST_EVENT = 64 << 20 };

struct chunk {
    uint64_t from, until; /* it has the events that start in between */
    uint64_t first, stop; /* where its first event starts, and the next chunk's; or NOWHERE */
    bool is_unreadable;
    struct records records;
};

struct scanner {
    struct chunk *chunk;
    struct json_window window;
    struct chrome_event event;
    struct builder buffer;
};

struct scan {
    struct trace *trace;
    uint64_t start, stop; /* of the first chunk, and of the last that was taken */
    struct chunk *chunks; /* by their numbers modulo the count */
    size_t chunk_count;
    bool is_unreadable;
};

/* Leaves the scanner after the event, or where it failed. */
static bool parse_at(struct scanner *in, uint64_t offset, struct json *json)
{
    for (size_t size = 1; size <= 4 * (size_t)LARGEST_EVENT;
         size = MAX(WINDOW, 4 * (json_window_offset(&in->window, json->end) - offset))) {
        if (!json_window_view(&in->window, offset, size, json)) {
            in->chunk->is_unreadable = true;
            return false;
        }

        bool parsed = chrome_parse_event(json, &in->event);

        if (json->end - json->at > LOOK_AHEAD || in->window.reaches_end)
            return parsed;
    }
    return false;
}

/* EOF at the end of the file, or if it cannot be read. */
static int byte_at(struct scanner *in, uint64_t offset)
{
    struct json json;

    if (offset - in->window.held.offset < in->window.held.size)
        return (uint8_t)in->window.bytes[offset - in->window.held.offset];
    in->chunk->is_unreadable |= !json_window_view(&in->window, offset, WINDOW, &json);
    return json.at < json.end ? (uint8_t)*json.at : EOF;
}

/* The first object after a comma or a line's end that reads as an event; or NOWHERE. */
static uint64_t find_event(struct scanner *in, uint64_t offset, uint64_t until)
{
    struct json json;

    for (bool after_comma = false; offset < until && !in->chunk->is_unreadable; offset++) {
        int byte = byte_at(in, offset);

        if (byte == EOF)
            break;
        if (byte == '{' && after_comma && parse_at(in, offset, &json) && in->event.phase.text.length == 1)
            return offset;
        after_comma = byte == ',' || byte == '\n' || (after_comma && byte <= ' ');
    }
    return NOWHERE;
}

/* An event has one phase and one time, and damage seldom takes both keys. */
static int64_t count_events(struct scanner *in, uint64_t offset, uint64_t until)
{
    int64_t phases = 0, times = 0;

    for (char last[4] = ""; offset < until && !in->chunk->is_unreadable; offset++) {
        memmove(last, last + 1, sizeof last - 1);
        last[sizeof last - 1] = (char)byte_at(in, offset);
        phases += memcmp(last, "\"ph\"", sizeof last) == 0;
        times += memcmp(last, "\"ts\"", sizeof last) == 0;
    }
    return MAX(MAX(phases, times), 1);
}

/* With all the broken ones that follow it. */
static void skip_event(struct scanner *in, uint64_t *offset)
{
    struct records *records = &in->chunk->records;
    uint64_t next = find_event(in, *offset + 1, NOWHERE);
    uint64_t end = next == NOWHERE ? source_size(in->window.source) : next, last = end;

    while (next == NOWHERE && last > *offset && byte_at(in, last - 1) <= ' ')
        last--;

    /* A broken event at the very end of a file that was never closed is only cut off. */
    bool is_cut_off = next == NOWHERE && byte_at(in, last - 1) != ']' && byte_at(in, last - 1) != '}';

    records->first_skipped_at = records->skipped ? records->first_skipped_at : *offset;
    records->skipped += count_events(in, *offset, end) - is_cut_off;
    records->end = next != NOWHERE || is_cut_off ? 0 : end;
    *offset = next;
}

static void scan_from(struct scanner *in, uint64_t offset)
{
    struct chunk *chunk = in->chunk;
    struct json json;

    for (chunk->first = offset; offset != NOWHERE && !chunk->is_unreadable;) {
        int byte = byte_at(in, offset);

        if (byte == EOF) {
            offset = NOWHERE;
        } else if (byte == ',' || byte <= ' ') {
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

static void make_chunk(void *context, size_t i)
{
    struct scan *scan = context;
    struct chunk *chunk = &scan->chunks[i % scan->chunk_count];

    *chunk = (struct chunk){.from = scan->start + i * CHUNK, .until = scan->start + (i + 1) * CHUNK};
    scan_chunk(scan->trace, chunk, i > 0);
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

/* Up to the closing bracket. */
static bool take_chunk(void *context, size_t i)
{
    struct scan *scan = context;
    struct trace *trace = scan->trace;
    struct chunk *chunk = &scan->chunks[i % scan->chunk_count];

    if (chunk->first != scan->stop) {
        records_free(&chunk->records);
        chunk->from = scan->stop;
        scan_chunk(trace, chunk, false);
    }
    append(&trace->records, &chunk->records);
    records_free(&chunk->records);
    trace->progress->done += chunk->stop != NOWHERE ? chunk->stop - scan->stop : 0;
    scan->stop = chunk->stop;
    scan->is_unreadable = chunk->is_unreadable;
    return scan->stop != NOWHERE && !scan->is_unreadable && !trace->records.end && !is_cancelled(trace->progress);
}

bool chrome_scan(struct trace *trace, uint64_t start)
{
    struct scan scan = {trace, start, start, .chunk_count = source_look_back() / CHUNK - 1};

    scan.chunks = xcalloc(scan.chunk_count, sizeof *scan.chunks);
    parallel_in_order(make_chunk, take_chunk, &scan, scan.chunk_count);
    for (size_t i = 0; i < scan.chunk_count; i++)
        records_free(&scan.chunks[i].records);
    free(scan.chunks);
    return !scan.is_unreadable;
}
