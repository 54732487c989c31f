#include "load/readers.h"

#include <fnmatch.h>

#include "base/text.h"
#include "load/chrome/chrome.h"
#include "load/hlo/hlo_file.h"
#include "load/memory/formats.h"
#include "load/nsys/formats.h"
#include "load/refusals.h"
#include "load/riegeli/riegeli.h"
#include "load/saved/saved.h"
#include "load/summary/summary_file.h"
#include "load/views/tfprof.h"
#include "load/views/trace_proto.h"
#include "load/xplane/xplane_format.h"

/* Nearly every file shows what it is at once, but a user's own metadata may stand before a trace's events. */
enum { FIRST_LOOK = 64 << 10, SECOND_LOOK = 16 << 20 };

/* clang-format off */
static const struct reader *const readers[] = {
    &chrome_format,
    &nsys_format,
    &nsys_report_format,
    &saved_json_format,
    &saved_proto_format,
    &summary_format,
    &trace_table_format,
    &trace_file_format,
    &torch_snapshot_format,
    &pprof_format,
    &tfprof_format,
    &hlo_format,
    &hlo_text_format,
    &xplane_format, /* after all other protobufs, since most resemble it */
    &riegeli_format, /* after the xplane, which may have been given its name */
    &failure_log_format, /* after all other text, which may hold its words in a name */
    &refused_format,
};
/* clang-format on */

/* The longest suffix counts. Returns its length, or 0. */
static size_t known_suffix(const char *path, const struct reader **named)
{
    size_t longest = 0;

    *named = NULL;
    for (size_t i = 0; i < COUNT(readers); i++) {
        size_t own = suffix_length(path, readers[i]->suffixes);
        size_t other =
            MAX(suffix_length(path, readers[i]->shared_suffixes), suffix_length(path, readers[i]->by_products));

        if (MAX(own, other) > longest) {
            longest = MAX(own, other);
            *named = own > other ? readers[i] : NULL;
        }
    }
    return longest;
}

const struct reader *reader_by_name(const char *path)
{
    const struct reader *named;

    known_suffix(path, &named);
    for (size_t i = 0; !named && i < COUNT(readers); i++)
        if (readers[i]->pattern && !strchr(base_name(path), '.') &&
            fnmatch(readers[i]->pattern, base_name(path), 0) == 0)
            named = readers[i];
    return named;
}

bool may_have_reader(const char *path)
{
    for (size_t i = 0; i < COUNT(readers); i++)
        if (suffix_length(path, readers[i]->shared_suffixes))
            return true;
    return reader_by_name(path) != NULL;
}

const char *file_stem(const char *path, struct arena *arena)
{
    const struct reader *named;
    size_t suffix = known_suffix(path, &named), stem = length_less_compression(base_name(path)) - suffix;

    stem -= suffix && stem;
    return stem ? arena_text(arena, base_name(path), stem) : "local";
}

static bool copy_head(struct head *head, const struct source *source, const char *path, struct error *err)
{
    *head = (struct head){.path = path, .source = source};
    return source_read_some(source, 0, head->bytes, HEAD_SIZE, &head->size) || source_explain(source, err);
}

/* PowerShell's > writes that. It does the same to a protobuf, which then has control characters. */
static bool is_text_in_utf16(const struct head *head)
{
    size_t low = starts_with(head->bytes, "\xfe\xff");
    bool is_text = low || starts_with(head->bytes, "\xff\xfe");

    for (size_t i = 2; is_text && i + 1 < head->size; i += 2)
        is_text = head->bytes[i + !low] || (uint8_t)head->bytes[i + low] >= '\t';
    return is_text;
}

static bool read_head(struct head *head, struct source *source, const char *path, struct error *err)
{
    return copy_head(head, source, path, err) &&
           (!is_text_in_utf16(head) || (source_recode_utf16(source, err) && copy_head(head, source, path, err)));
}

static const struct reader *reader_by_start(const char *path, uint64_t size, bool *has_more)
{
    const struct reader *found = NULL;
    struct source start;
    struct error ignored;
    struct head head;
    bool readable = source_open_start(&start, path, size, &ignored) && read_head(&head, &start, path, &ignored);

    for (size_t i = 0; readable && !found && i < COUNT(readers); i++)
        if (suffix_length(path, readers[i]->shared_suffixes) && readers[i]->recognises(&head))
            found = readers[i];
    *has_more = readable && start.cut_off;
    source_close(&start);
    return found;
}

const struct reader *reader_in_directory(const char *path)
{
    const struct reader *found = reader_by_name(path);
    bool has_more = may_have_reader(path);

    if (!found && has_more)
        found = reader_by_start(path, FIRST_LOOK, &has_more);
    if (!found && has_more)
        found = reader_by_start(path, SECOND_LOOK, &has_more);
    return found;
}

const struct reader *reader_of_source(struct source *source, const char *path, struct error *err)
{
    const struct reader *named = reader_by_name(path);
    struct head head;

    if (!read_head(&head, source, path, err))
        return NULL;
    /* Only a trace is read from start to end, and with no need of its size. */
    if (chrome_is_trace(&head))
        return &chrome_format;
    if (!source_keep(source, err))
        return NULL;
    for (size_t i = 0; i < COUNT(readers); i++)
        if (readers[i]->recognises && readers[i]->recognises(&head))
            return readers[i];

    const char *cause = refusal_by_magic(&head);

    if (!cause && named && named->trusts_names)
        return named;
    cause = cause ? cause : refusal_by_look(&head);
    for (size_t i = 0; !cause && i < COUNT(readers); i++)
        if (readers[i]->resembles && readers[i]->resembles(&head))
            return readers[i];
    error_set(err, ERROR_IO, "%s", cause ? cause : "not a profile or an HLO program");
    return NULL;
}
