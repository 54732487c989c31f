#include "load/formats.h"

#include <fnmatch.h>
#include <zlib.h>

#include "base/text.h"

enum { HEAD_SIZE = 64 << 10 };

/* The first that fits applies. Any may be followed by ".gz". */
static const struct suffix {
    const char *text;
    enum format format;
} suffixes[] = {
    {"xplane.pb", FORMAT_XPLANE},
    {"xplane.riegeli", FORMAT_RIEGELI},
    {"summary.pb", FORMAT_SUMMARY},
    {"pt.trace.json", FORMAT_CHROME},
    {"trace.json", FORMAT_CHROME},
    {"trace", FORMAT_TRACE},
    {"metadata.SSTABLE", FORMAT_NONE},
    {"trie.SSTABLE", FORMAT_NONE},
    {"SSTABLE", FORMAT_TRACE_TABLE},
    {"tracetable", FORMAT_TRACE_TABLE},
    {"NO_MODULE.hlo_proto.pb", FORMAT_NONE},
    {"hlo_proto.pb", FORMAT_HLO},
    {"hlo.pb", FORMAT_HLO},
    {"op_stats_v2.pb", FORMAT_OP_STATS},
    {"op_stats.pb", FORMAT_OP_STATS},
    {"op_profile.pb", FORMAT_OP_PROFILE},
    {"tensorflow_stats.pb", FORMAT_FRAMEWORK_STATS},
    {"kernel_stats.pb", FORMAT_KERNEL_STATS},
    {"input_pipeline.pb", FORMAT_INPUT_PIPELINE},
    {"overview_page.pb", FORMAT_OVERVIEW},
    {"pod_viewer.pb", FORMAT_POD},
    {"tf_data_stats.pb", FORMAT_TF_DATA},
    {"memory_viewer.pb", FORMAT_MEMORY_PLAN},
    {"memory_profile.pb", FORMAT_MEMORY_PROFILE},
    {"op_profile.json", FORMAT_SAVED_JSON},
    {"memory_viewer.json", FORMAT_SAVED_JSON},
    {"memory_profile.json", FORMAT_SAVED_JSON},
    {"overview_page.json", FORMAT_SAVED_JSON},
    {"input_pipeline.json", FORMAT_SAVED_JSON},
    {"pod_viewer.json", FORMAT_SAVED_JSON},
    {"json", FORMAT_NONE},
};

/* A suffix follows a dot, or in old captures is the whole name. Sets the length of what is before it. */
static const struct suffix *suffix_of(const char *name, size_t *stem)
{
    size_t length = *stem = strlen(name) - (ends_with(name, ".gz") ? 3 : 0);

    for (const struct suffix *suffix = suffixes; suffix < suffixes + COUNT(suffixes); suffix++) {
        size_t own = strlen(suffix->text);

        if (own <= length && memcmp(name + length - own, suffix->text, own) == 0 &&
            (own == length || name[length - own - 1] == '.')) {
            *stem = length - own - (own < length);
            return suffix;
        }
    }
    return NULL;
}

enum format format_by_name(const char *path)
{
    size_t stem;
    const struct suffix *suffix = suffix_of(base_name(path), &stem);

    if (suffix)
        return suffix->format;
    return fnmatch("profile_[0-9]*", base_name(path), 0) == 0 && !strchr(base_name(path), '.') ? FORMAT_TFPROF
                                                                                               : FORMAT_NONE;
}

enum format format_in_directory(const char *path)
{
    static const char *const of_traces[] = {"\"traceEvents\"", "\"deviceProperties\"", "\"ph\""};
    static const char *const of_results[] = {"\"cols\"",
                                             "\"byProgram",
                                             "\"byCategory",
                                             "\"byProvenance",
                                             "\"heapSizes\"",
                                             "\"hloModule\"",
                                             "\"memoryProfilePerAllocator\"",
                                             "\"podStatsSequence\""};
    gzFile file =
        !format_by_name(path) && (ends_with(path, ".json") || ends_with(path, ".json.gz")) ? gzopen(path, "rbe") : NULL;
    char head[HEAD_SIZE + 1] = "";

    if (!file)
        return format_by_name(path);
    gzread(file, head, HEAD_SIZE);
    gzclose(file);
    for (size_t i = 0; i < COUNT(of_traces); i++)
        if (strstr(head, of_traces[i]))
            return FORMAT_CHROME;
    for (size_t i = 0; i < COUNT(of_results); i++)
        if (strstr(head, of_results[i]))
            return FORMAT_SAVED_JSON;
    return FORMAT_NONE;
}

const char *file_stem(const char *path, struct arena *arena)
{
    size_t stem;

    suffix_of(base_name(path), &stem);
    return stem ? arena_text(arena, base_name(path), stem) : "local";
}
