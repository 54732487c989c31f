#include "load/refusals.h"

#include "base/text.h"
#include "load/nsys/database.h"

#define MAGIC(bytes) bytes, sizeof(bytes) - 1
#define FROM_PERFETTO "traceconv json FILE OUT.json"

const struct reader refused_format = {
    .name = "refused",
    .yields = YIELDS_EVENTS,
    .rank = RANK_UNREADABLE,
    .suffixes = "ncu-rep pftrace perfetto-trace",
};

/* clang-format off */
static const struct mark {
    size_t offset;
    const char *magic;
    size_t size;
    const char *cause;
} marks[] = {
    {0, MAGIC("\xfd" "7zXZ"),       "compressed with xz; use: xz -dc FILE | xpview -"},
    {0, MAGIC("\x28\xb5\x2f\xfd"),  "compressed twice; use: zstd -dc FILE | xpview -"},
    {0, MAGIC("BZh"),               "compressed with bzip2; use: bzip2 -dc FILE | xpview -"},
    {0, MAGIC("\x04\x22\x4d\x18"),  "compressed with lz4; use: lz4 -dc FILE | xpview -"},
    {0, MAGIC("\x1f\x8b"),          "gzipped twice; use: gzip -dc FILE | xpview -"},
    {0, MAGIC("PK\x03\x04"),        "a zip archive; unzip it and open the directory"},
    {257, MAGIC("ustar"),           "a tar archive; unpack it and open the directory"},
    {0, MAGIC("7z\xbc\xaf\x27"),    "a 7-Zip archive; unpack it and open the directory"},
    {0, MAGIC("Rar!\x1a\x07"),      "a RAR archive; unpack it and open the directory"},
    {0, MAGIC("\xff\xfe\0\0"),      "text in UTF-32; use: iconv -f utf-32 -t utf-8 FILE | xpview -"},
    {0, MAGIC("\0\0\xfe\xff"),      "text in UTF-32; use: iconv -f utf-32 -t utf-8 FILE | xpview -"},
    {0, MAGIC("{\0"),               "JSON in UTF-16 with no mark; use: iconv -f utf-16le -t utf-8 FILE | xpview -"},
    {0, MAGIC("\0{"),               "JSON in UTF-16 with no mark; use: iconv -f utf-16be -t utf-8 FILE | xpview -"},
    {0, MAGIC("version https://git-lfs"), "a Git LFS pointer; run `git lfs pull` to get the file"},
    {0, MAGIC("BufferAssignment:"), "an XLA buffer assignment; put it beside its module's after_optimizations.txt"},
    {0, MAGIC("NVR\0"),
     "an Nsight Compute report, with counters of single kernels and no timeline; use: ncu --import FILE"},
    {0, MAGIC("PERFILE2"),          "a recording of Linux perf; use: perf report -i FILE"},
    {0, MAGIC("\x80\x02"),          "a Python pickle, not a profile"},
    {0, MAGIC("\x80\x03"),          "a Python pickle, not a profile"},
    {0, MAGIC("\x80\x04"),          "a Python pickle, not a profile"},
    {0, MAGIC("\x80\x05"),          "a Python pickle, not a profile"},
};
/* clang-format on */

static const char *name_database(const struct head *head)
{
    if (database_mentions(head, "rocpd_"))
        return "a rocpd database; use: rocpd convert -i FILE --output-format pftrace, and then " FROM_PERFETTO;
    if (database_mentions(head, "CUPTI_ACTIVITY_KIND") && database_mentions(head, "StringTable"))
        return "a profile of nvprof; capture with: nsys profile --export sqlite";
    return "an SQLite database, but not an export of Nsight Systems";
}

const char *refusal_by_magic(const struct head *head)
{
    if (!head->size && head->source->cut_off)
        return "the compressed data is cut off before its first byte";
    for (const struct mark *mark = marks; mark < marks + COUNT(marks); mark++)
        if (mark->offset + mark->size <= head->size && memcmp(head->bytes + mark->offset, mark->magic, mark->size) == 0)
            return mark->cause;
    return equals(head->bytes, "SQLite format 3") ? name_database(head) : NULL;
}

static bool is_name(const struct wire_field *field)
{
    return field->tag == TAG(1, BYTES) || (field->tag == TAG(2, BYTES) && field->value && field->bytes[0] == '/');
}

/* Its packets repeat in field 1 as an XSpace's planes do, but have a writer, a time, a sequence, an event or a track.
 * An HLO module has some of those numbers too, and starts with its name; so may a damaged plane, after its own. */
static bool is_perfetto(const struct head *head)
{
    struct wire packet;
    struct wire_field field;

    if (head_first_field(head, &packet) != TAG(1, BYTES))
        return false;
    while (wire_next(&packet, &field) && !is_name(&field))
        if (field.tag == TAG(3, VARINT) || field.tag == TAG(8, VARINT) || field.tag == TAG(10, VARINT) ||
            field.tag == TAG(11, BYTES) || field.tag == TAG(60, BYTES))
            return true;
    return false;
}

static const char *name_text(const struct head *head)
{
    if (strcasestr(head->bytes, "<!doctype html") || strcasestr(head->bytes, "<html"))
        return "a web page, not a profile; if it came from a link, download the raw file";
    if (strstr(head->bytes, "\"traceEvents\""))
        return "a trace with other text before its JSON; remove all before the first {";
    return "text, not a profile or an HLO program";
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

const char *refusal_by_look(const struct head *head)
{
    if (!head->size && equals(head->path, "-"))
        return "empty: the command before the pipe wrote nothing";
    if (!head->size)
        return "empty: the capture was not saved (one over 2 GB fails to save; capture fewer steps)";
    if (head_is_json(head))
        return NULL;
    if (head_is_text(head))
        return name_text(head);
    if (strstr(base_name(head->path), ".tfevents."))
        return "a TensorBoard event file, which holds no profile; open the directory that it is in";
    if (went_through_text_conversion(head))
        return "mangled by a text conversion, beyond repair; copy the original again as binary";
    if (is_perfetto(head) || suffix_length(head->path, "pftrace perfetto-trace"))
        return "a trace in Perfetto's protobuf; use: " FROM_PERFETTO;
    if (suffix_length(head->path, "SSTABLE tracetable"))
        return "cut off: a sorted table has its index at its end";
    return NULL;
}
