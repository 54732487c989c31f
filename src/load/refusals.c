#include "load/refusals.h"

#include "base/text.h"

const struct reader refused_format = {
    .name = "refused",
    .yields = YIELDS_EVENTS,
    .rank = RANK_UNREADABLE,
    .suffixes = "xplane.riegeli",
};

const char *refusal_by_magic(const struct head *head)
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

    if (!head->size && head->source->cut_off)
        return "the gzip data is cut off before its first byte";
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

const char *refusal_by_look(const struct head *head)
{
    if (!head->size && equals(head->path, "-"))
        return "empty: the command before the pipe wrote nothing";
    if (!head->size)
        return "empty: the capture was not saved (one over 2 GB fails to save; capture fewer steps)";
    if (head_is_json(head))
        return NULL;
    if (suffix_length(head->path, "riegeli"))
        return "a Riegeli file of XSpace pieces, which xpview cannot read; save the profile as .xplane.pb";
    if (head_is_text(head))
        return "text, not a profile or an HLO program";
    if (went_through_text_conversion(head))
        return "mangled by a text conversion, beyond repair; copy the original again as binary";
    if (suffix_length(head->path, "SSTABLE tracetable"))
        return "cut off: a sorted table has its index at its end";
    return NULL;
}
