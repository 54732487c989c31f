#include "model/export_mark.h"

#include <stdlib.h>
#include <sys/stat.h>

#include "base/text.h"
#include "base/wire.h"
#include "model/op_message.h"

#define XPLANE_MAGIC "xpview export"
enum { HEAD_SIZE = 4096, XSPACE_HOST_NAME = 4, XSPACE_MARK = 2047, PPROF_SAMPLE_TYPE = 1, PPROF_STRING = 6 };
/* An xplane's mark has these fields of a summary. */
enum { MARK_MAGIC = 1, MARK_EPOCH = 4, MARK_FROM = 5, MARK_UNTIL = 6 };

/* When the exported host was profiled; the epoch is not positive if that is unknown. */
struct origin {
    int64_t epoch_ns;
    struct range span;
};

static void put_signed(struct wire_out *out, unsigned field, int64_t value)
{
    wire_put_integer(out, field, (uint64_t)value << 1 ^ (value < 0 ? UINT64_MAX : 0));
}

static int64_t signed_value(const struct wire_field *field)
{
    return (int64_t)(field->value >> 1 ^ -(field->value & 1));
}

void put_xplane_export_start(struct wire_out *out, const struct host *host)
{
    struct wire_out mark = {0};

    wire_put_text(&mark, MARK_MAGIC, XPLANE_MAGIC);
    put_signed(&mark, MARK_EPOCH, host->epoch_ns);
    put_signed(&mark, MARK_FROM, host->span.from_ps);
    put_signed(&mark, MARK_UNTIL, host->span.until_ps);
    wire_put_text(out, XSPACE_HOST_NAME, host->name);
    wire_put_message(out, XSPACE_MARK, &mark);
    free(mark.items);
}

static bool read_mark(struct wire wire, const char *magic, struct origin *origin)
{
    struct wire_field field;

    if (!wire_next(&wire, &field) || field.tag != TAG(MARK_MAGIC, BYTES) || field.value != strlen(magic) ||
        memcmp(field.bytes, magic, field.value) != 0)
        return false;
    while (wire_next(&wire, &field)) {
        if (field.tag == TAG(MARK_EPOCH, VARINT))
            origin->epoch_ns = signed_value(&field);
        else if (field.tag == TAG(MARK_FROM, VARINT))
            origin->span.from_ps = signed_value(&field);
        else if (field.tag == TAG(MARK_UNTIL, VARINT))
            origin->span.until_ps = signed_value(&field);
    }
    return true;
}

static bool read_xplane_mark(struct wire wire, struct origin *origin)
{
    struct wire_field field;
    bool has_field = wire_next(&wire, &field);

    if (has_field && field.tag == TAG(XSPACE_HOST_NAME, BYTES))
        has_field = wire_next(&wire, &field);
    return has_field && field.tag == TAG(XSPACE_MARK, BYTES) && read_mark(wire_inside(&field), XPLANE_MAGIC, origin);
}

bool starts_as_xplane_export(const void *head, size_t size)
{
    return read_xplane_mark((struct wire){head, (const uint8_t *)head + size, false}, &(struct origin){0});
}

static bool has_pprof_mark(struct wire wire)
{
    struct wire_field field;
    size_t length = strlen(STACKS_EXPORT_START);

    while (wire_next(&wire, &field))
        if (field.tag != TAG(PPROF_SAMPLE_TYPE, BYTES) && (field.tag != TAG(PPROF_STRING, BYTES) || field.value))
            return field.tag == TAG(PPROF_STRING, BYTES) && field.value >= length &&
                   memcmp(field.bytes, STACKS_EXPORT_START, length) == 0;
    return false;
}

static bool find_mark(const char *path, struct origin *origin)
{
    struct stat status;
    struct source source = {.fd = -1};
    char head[HEAD_SIZE + 1] = "";
    bool is_read = stat(path, &status) == 0 && S_ISREG(status.st_mode) &&
                   source_open_start(&source, path, HEAD_SIZE, &(struct error){0}) &&
                   source_read(&source, 0, head, MIN(source.size, HEAD_SIZE));
    struct wire wire = {(const uint8_t *)head, (const uint8_t *)head + MIN(source.size, HEAD_SIZE), false};

    source_close(&source);
    if (!is_read)
        return false;
    return starts_with(head, CHROME_EXPORT_START) || starts_with(head, OP_PROFILE_EXPORT_START) ||
           starts_with(head, STACKS_EXPORT_START) || has_pprof_mark(wire) || read_mark(wire, SUMMARY_MAGIC, origin) ||
           read_xplane_mark(wire, origin);
}

bool file_is_export(const char *path)
{
    return find_mark(path, &(struct origin){0});
}

bool file_is_export_of_peer(const char *path, const struct host *host)
{
    struct origin other = {0};

    if (!find_mark(path, &other) || other.epoch_ns <= 0 || host->epoch_ns <= 0)
        return false;

    double later_ps = 1e3 * (double)(other.epoch_ns - host->epoch_ns);
    bool is_same = other.epoch_ns == host->epoch_ns && other.span.from_ps == host->span.from_ps &&
                   other.span.until_ps == host->span.until_ps;

    return !is_same && later_ps + (double)other.span.from_ps < (double)host->span.until_ps &&
           later_ps + (double)other.span.until_ps > (double)host->span.from_ps;
}
