/* Stacks as pprof's Profile (github.com/google/pprof, proto/profile.proto), gzipped. */
#include <isa-l/igzip_lib.h>
#include <stdlib.h>

#include "analysis/memory/source_lines.h"
#include "base/intern.h"
#include "base/wire_out.h"
#include "export/stacks.h"

enum { PROFILE_SAMPLE_TYPE = 1, PROFILE_SAMPLE = 2, PROFILE_LOCATION = 4, PROFILE_FUNCTION = 5, PROFILE_STRING = 6 };
enum { TYPE_NAME = 1, TYPE_UNIT = 2, SAMPLE_LOCATIONS = 1, SAMPLE_VALUES = 2 };
enum { LOCATION_ID = 1, LOCATION_LINE = 4, LINE_FUNCTION = 1, LINE_NUMBER = 2 };
enum { FUNCTION_ID = 1, FUNCTION_NAME = 2, FUNCTION_FILE = 4 };
enum { CHUNK = 1 << 16 };

struct writer {
    struct wire_out strings, rest, message, inner;
    struct intern texts,
        frames; /* a text's number is its index; a frame's, plus 1, is its function's and location's id */
};

/* A string of a protobuf must be valid UTF-8, and pprof prints names as they are. */
static void put_string(struct writer *in, struct slice text)
{
    for (const char *at = text.start; at < text.start + text.length;) {
        const char *start = at;

        if (text_is_control(text_decode(&at)))
            wire_put_raw(&in->inner, "_", 1);
        else
            wire_put_raw(&in->inner, start, (size_t)(at - start));
    }
    wire_put_message(&in->strings, PROFILE_STRING, &in->inner);
}

static uint64_t string_index(struct writer *in, struct slice text)
{
    size_t known = in->texts.all.count;
    uint32_t index = intern_add(&in->texts, text.start, text.length);

    if (index == known)
        put_string(in, text);
    return index;
}

static uint64_t location_id(struct writer *in, const struct stack_node *node)
{
    int64_t line;
    struct slice file = source_split(slice_of(node->source), &line);
    uint64_t name_index = string_index(in, slice_of(node->name)), file_index = string_index(in, file);
    const uint64_t frame[] = {name_index, file_index, (uint64_t)MAX(line, 0)};
    size_t known = in->frames.all.count;
    uint64_t id = 1 + (uint64_t)intern_add(&in->frames, frame, sizeof frame);

    if (id <= known)
        return id;
    wire_put_integer(&in->message, FUNCTION_ID, id);
    wire_put_integer(&in->message, FUNCTION_NAME, name_index);
    wire_put_integer(&in->message, FUNCTION_FILE, file_index);
    wire_put_message(&in->rest, PROFILE_FUNCTION, &in->message);
    wire_put_integer(&in->inner, LINE_FUNCTION, id);
    wire_put_integer(&in->inner, LINE_NUMBER, frame[2]);
    wire_put_integer(&in->message, LOCATION_ID, id);
    wire_put_message(&in->message, LOCATION_LINE, &in->inner);
    wire_put_message(&in->rest, PROFILE_LOCATION, &in->message);
    return id;
}

static void put_samples(struct writer *in, const struct stacks *stacks)
{
    uint64_t *ids = xcalloc(stacks->levels, sizeof *ids);

    for (const struct stack_node *node = stacks->nodes; node < stacks->nodes + stacks->count; node++) {
        ids[node->depth] = location_id(in, node);
        if (!node->own && !node->own_before)
            continue;
        for (size_t depth = node->depth + 1; depth-- > 0;)
            wire_put_varint(&in->inner, ids[depth]);
        wire_put_message(&in->message, SAMPLE_LOCATIONS, &in->inner);
        if (stacks->is_diff)
            wire_put_varint(&in->inner, (uint64_t)node->own_before);
        wire_put_varint(&in->inner, (uint64_t)node->own);
        if (stacks->is_diff)
            wire_put_varint(&in->inner, (uint64_t)(node->own - node->own_before));
        wire_put_message(&in->message, SAMPLE_VALUES, &in->inner);
        wire_put_message(&in->rest, PROFILE_SAMPLE, &in->message);
    }
    free(ids);
}

static void write_gzipped(const struct wire_out *plain, FILE *out)
{
    struct isal_zstream *stream = xmalloc(sizeof *stream);
    uint8_t *packed = xmalloc(CHUNK);
    size_t given = 0;

    isal_deflate_init(stream);
    stream->gzip_flag = IGZIP_GZIP;
    stream->avail_in = 0;
    do {
        if (!stream->avail_in) {
            stream->next_in = plain->items + given;
            stream->avail_in = (uint32_t)MIN(plain->count - given, CHUNK);
            given += stream->avail_in;
            stream->end_of_stream = given == plain->count;
        }
        stream->next_out = packed;
        stream->avail_out = CHUNK;
        isal_deflate(stream);
        fwrite(packed, 1, CHUNK - stream->avail_out, out);
    } while (stream->internal_state.state != ZSTATE_END);
    free(packed);
    free(stream);
}

static void put_type(struct writer *in, struct wire_out *out, const char *name, const char *unit)
{
    wire_put_integer(&in->message, TYPE_NAME, string_index(in, slice_of(name)));
    wire_put_integer(&in->message, TYPE_UNIT, string_index(in, slice_of(unit)));
    wire_put_message(out, PROFILE_SAMPLE_TYPE, &in->message);
}

/* The sample types come first, as in JAX's files, and then the strings: the second is the root's name, our mark. Of
 * several types, pprof shows the last unless it is told otherwise. */
void export_pprof(const struct stacks *stacks, FILE *out)
{
    struct writer in = {0};
    struct wire_out whole = {0};
    const char *unit = stacks->are_bytes ? "bytes" : "nanoseconds";

    string_index(&in, slice_of(""));
    string_index(&in, slice_of(stacks->nodes->name));
    if (stacks->is_diff) {
        put_type(&in, &whole, "before", unit);
        put_type(&in, &whole, "after", unit);
    }
    put_type(&in, &whole, stacks->is_diff ? "change" : stacks->are_bytes ? "space" : "time", unit);
    put_samples(&in, stacks);
    wire_put_raw(&whole, in.strings.items, in.strings.count);
    wire_put_raw(&whole, in.rest.items, in.rest.count);
    write_gzipped(&whole, out);
    free(whole.items);
    free(in.strings.items);
    free(in.rest.items);
    free(in.message.items);
    free(in.inner.items);
    intern_free(&in.texts);
    intern_free(&in.frames);
}
