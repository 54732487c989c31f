#include "load/sniff.h"

#include "base/alloc.h"
#include "base/text.h"
#include "base/wire.h"
#include "load/chrome/chrome.h"
#include "load/common/sorted_table.h"
#include "model/op_message.h"

enum { HEAD_SIZE = 4096 };

struct head {
    char bytes[HEAD_SIZE + 1];
    size_t size;
};

static const char *known_by_magic(const struct head *head)
{
    static const struct {
        const char *magic, *cause;
    } kinds[] = {
        {"\xfd"
         "7zXZ",
         "compressed with xz; use: xz -dc FILE | xpview -"},
        {"\x28\xb5\x2f\xfd", "compressed with zstd; use: zstd -dc FILE | xpview -"},
        {"BZh", "compressed with bzip2; use: bzip2 -dc FILE | xpview -"},
        {"\x04\x22\x4d\x18", "compressed with lz4; use: lz4 -dc FILE | xpview -"},
        {"\x1f\x8b", "gzipped twice; use: gzip -dc FILE | xpview -"},
        {"PK\x03\x04", "a zip archive; unzip it and open the directory"},
        {"\x83\xaf\x70\xd1",
         "a Riegeli file of XSpace pieces, which xpview cannot read; save the profile as .xplane.pb"},
        {"version https://git-lfs", "a Git LFS pointer; run `git lfs pull` to get the file"},
        {"\xff\xfe{", "JSON in UTF-16; use: iconv -f utf-16 -t utf-8 FILE | xpview -"},
        {"\xff\xfe[", "JSON in UTF-16; use: iconv -f utf-16 -t utf-8 FILE | xpview -"},
        {"HloModule", "HLO as text; dump it with --xla_dump_hlo_as_proto and open the .hlo.pb"},
    };

    for (size_t i = 0; i < COUNT(kinds); i++)
        if (starts_with(head->bytes, kinds[i].magic))
            return kinds[i].cause;
    return head->size > 262 && starts_with(head->bytes + 257, "ustar")
               ? "a tar archive; unpack it and open the directory"
               : NULL;
}

/* Every file of ours starts with the byte 0A and then a length, which is rarely valid UTF-8. */
static bool went_through_text_conversion(const struct head *head)
{
    static const char replacement[] = "\xef\xbf\xbd";
    const char *end = head->bytes + head->size;
    size_t replaced = 0;

    for (const char *at = head->bytes; (at = memmem(at, (size_t)(end - at), replacement, 3)); at += 3)
        replaced++;
    return starts_with(head->bytes, "\r\n") || starts_with(head->bytes, "\xff\xfe\n") ||
           starts_with(head->bytes, "\xff\xfe\r") || starts_with(head->bytes, "\xef\xbb\xbf\n") ||
           (replaced && memmem(head->bytes, 6, replacement, 3)) || replaced > HEAD_SIZE / 32;
}

static bool is_text(const struct head *head)
{
    for (size_t i = 0; i < head->size; i++)
        if ((uint8_t)head->bytes[i] < ' ' && !(head->bytes[i] && strchr("\t\r\n", head->bytes[i])))
            return false;
    return true;
}

static const char *refusal(const struct head *head, const char *path)
{
    if (!head->size && equals(path, "-"))
        return "empty: the command before the pipe wrote nothing";
    if (!head->size)
        return "empty: the capture was not saved (one over 2 GB fails to save; capture fewer steps)";
    if (known_by_magic(head))
        return known_by_magic(head);
    if (ends_with(path, ".riegeli"))
        return "a Riegeli file of XSpace pieces, which xpview cannot read; save the profile as .xplane.pb";
    if (is_text(head))
        return "text, not a profile or an HLO program";
    if (went_through_text_conversion(head))
        return "mangled by a text conversion, beyond repair; copy the original again as binary";
    return NULL;
}

/* A protobuf may start with a newline and a brace too, but then no key or value follows. */
static bool is_json(const struct head *head)
{
    const char *first = head->bytes + (starts_with(head->bytes, "\xef\xbb\xbf") ? 3 : 0);

    first += strspn(first, " \t\r\n");

    const char *second = first + (*first != '\0');

    second += strspn(second, " \t\r\n");
    return *first && strchr("{[", *first) &&
           (second == head->bytes + head->size || (*second && strchr(*first == '{' ? "\"}" : "{]", *second))) &&
           (*head->bytes != '\n' || is_text(head));
}

/* Both map an id to a message that starts with a name: a device, which has three fields, or a node, which has more. */
static enum format format_of_map(struct wire value)
{
    struct wire_field field;

    while (wire_next(&value, &field))
        if (field.tag >> 3 > 3 || field.tag == TAG(2, BYTES))
            return FORMAT_TFPROF;
    return FORMAT_TRACE;
}

static enum format format_of_message(const struct head *head)
{
    struct wire wire = {(const uint8_t *)head->bytes, (const uint8_t *)head->bytes + head->size, false};
    struct wire_field outer, inner;

    if (!wire_header(&wire, &outer) || (outer.tag & 7) != WIRE_BYTES || outer.tag > TAG(4, BYTES))
        return FORMAT_NONE;
    wire.end = wire.at + MIN(outer.value, (uint64_t)(wire.end - wire.at));
    /* Field 4 of an XSpace is a host's name; of a Trace, an event. */
    if (outer.tag == TAG(4, BYTES) && wire.at < wire.end && *wire.at < ' ')
        return FORMAT_TRACE;
    if (outer.tag != TAG(1, BYTES) || !wire_header(&wire, &inner))
        return FORMAT_XPLANE;
    /* Field 1 of a plane is its id, a number; of a module, its name. */
    if (inner.tag == TAG(1, BYTES))
        return FORMAT_HLO;
    if ((inner.tag == TAG(1, VARINT) && !wire_header(&wire, &inner)) || inner.tag != TAG(2, BYTES))
        return FORMAT_XPLANE;
    wire.end = wire.at + MIN(inner.value, (uint64_t)(wire.end - wire.at));
    return wire.at < wire.end && *wire.at < ' ' ? format_of_map(wire) : FORMAT_XPLANE;
}

bool sniff_format(const struct source *source, const char *path, enum format *format, struct error *err)
{
    struct head head = {.size = MIN(source->size, HEAD_SIZE)};

    if (!source_read(source, 0, head.bytes, head.size))
        return error_set(err, ERROR_IO, "cannot be read");
    if (!head.size && source->cut_off)
        return error_set(err, ERROR_IO, "the gzip data is cut off before its first byte");
    *format = is_json(&head) ? (chrome_is_trace(source) ? FORMAT_CHROME : FORMAT_SAVED_JSON)
              : starts_with(head.bytes, "\n\x0e" SUMMARY_MAGIC) ? FORMAT_SUMMARY
              : is_sorted_table(source)                         ? FORMAT_TRACE_TABLE
                                                                : FORMAT_NONE;
    if (*format)
        return true;
    *format = format_by_name(path);
    /* A result with nothing in it is saved as an empty file. */
    if (*format > FORMAT_SAVED_JSON && !known_by_magic(&head))
        return true;
    if (refusal(&head, path))
        return error_set(err, ERROR_IO, "%s", refusal(&head, path));
    if (*format == FORMAT_TRACE_TABLE)
        return error_set(err, ERROR_IO, "cut off: a sorted table has its index at its end");
    *format = format_of_message(&head);
    return *format || error_set(err, ERROR_IO, "not a profile or an HLO program");
}
