/* options.h - the command line. Its names are a public interface: add to them, but rename or remove none. */
#ifndef OPTIONS_H
#define OPTIONS_H
#include "report/write.h"

enum command {
    COMMAND_BROWSE,
    COMMAND_REPORT,
    COMMAND_EXPORT,
    COMMAND_CAPTURE,
    COMMAND_LIST,
    COMMAND_KEYS,
    COMMAND_PATTERNS,
    COMMAND_HELP,
    COMMAND_VERSION
};

struct options {
    enum command command;
    const char *report, *pane, *sort, *select, *run_pattern, *target; /* report is also the kind of export */
    VEC(const char *) paths;
    VEC(const char *) prefixes;
    VEC(const char *) allowances;
    struct hints hints;
    struct range zoom;
    struct query query;
    struct output output;
    bool ascii, has_format, watches, aligns, forces, flame;
    bool is_diff;                    /* the first path is the baseline */
    double time_limit, memory_limit; /* per cent; NAN for no gate */
    size_t threads;
    int64_t duration_ms, every_ms; /* of captures; these and keep are 0 unless given */
    size_t keep;
    bool forces_host_events;
};

/* Call options_free() either way. */
bool options_parse(struct options *options, int argc, char **argv, struct error *err);
void options_free(struct options *options);
void options_print_help(FILE *out);
#endif
