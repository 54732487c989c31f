#include "cli/options.h"

#include <getopt.h>
#include <stdlib.h>

#include "base/limits.h"
#include "base/text.h"
#include "load/load.h"

enum option_id {
    OPTION_PATH = 1, /* what getopt gives for an argument that is no option */
    OPTION_FILTER = 256,
    OPTION_FROM,
    OPTION_UNTIL,
    OPTION_STEP,
    OPTION_HOST,
    OPTION_DEVICE,
    OPTION_PROGRAM,
    OPTION_RUN,
    OPTION_DEMO,
    OPTION_WATCH,
    OPTION_ALIGN,
    OPTION_OUTPUT,
    OPTION_FORCE,
    OPTION_DURATION,
    OPTION_EVERY,
    OPTION_KEEP,
    OPTION_HOST_EVENTS,
    OPTION_FAIL_OVER,
    OPTION_FAIL_MEMORY_OVER,
    OPTION_GROUP_BY,
    OPTION_WITH_IDLE,
    OPTION_BY_TYPE,
    OPTION_STEP_PATTERN,
    OPTION_WITH_PATH,
    OPTION_SPEEDUP,
    OPTION_INPUT_PATTERN,
    OPTION_COMPILE_PATTERN,
    OPTION_ALLOCATOR,
    OPTION_PEAK_FLOPS,
    OPTION_PEAK_BANDWIDTH,
    OPTION_MEMORY_SPACE,
    OPTION_AT,
    OPTION_FORMAT,
    OPTION_SORT,
    OPTION_LIMIT,
    OPTION_LIST,
    OPTION_PANE,
    OPTION_ZOOM,
    OPTION_SELECT,
    OPTION_FLAME,
    OPTION_SOURCE_PREFIX,
    OPTION_ASCII,
    OPTION_THREADS,
    OPTION_ALLOW,
    OPTION_KEYS,
    OPTION_PATTERNS,
    OPTION_HELP,
    OPTION_VERSION,
};

enum { MOST_THREADS = 1024 };

/* clang-format off */
static const struct described_option {
    enum option_id id;
    const char *name, *value, *help;
} described[] = {
    {OPTION_DEMO,           "demo",           NULL,     "open the built-in profile, in place of a PATH"},
    {OPTION_RUN,            "run",            "REGEX",  "open the newest run whose path matches"},
    {OPTION_WATCH,          "watch",          NULL,     "follow the newest run as captures arrive"},
    {OPTION_ALIGN,          "align",          NULL,     "align the hosts' clocks on their collectives"},
    {OPTION_FILTER,         "filter",         "REGEX",  "only what matches; case counts if it has a capital"},
    {OPTION_FROM,           "from",           "TIME",   "only from this time on, such as 1.5s, 20ms or 3us"},
    {OPTION_UNTIL,          "until",          "TIME",   "only until this time"},
    {OPTION_STEP,           "step",           "N",      "only this step"},
    {OPTION_HOST,           "host",           "REGEX",  "only these hosts"},
    {OPTION_DEVICE,         "device",         "REGEX",  "only these devices or other processes"},
    {OPTION_PROGRAM,        "program",        "REGEX",  "only these programs"},
    {OPTION_GROUP_BY,       "group-by",       "KEY",    "program, class, category, provenance, source, layer, pass, shape"},
    {OPTION_WITH_IDLE,      "with-idle",      NULL,     "op tree, framework ops: count idle time"},
    {OPTION_BY_TYPE,        "by-type",        NULL,     "framework ops: merge those of one type"},
    {OPTION_STEP_PATTERN,   "step-pattern",   "REGEX",  "host events that mark a step, in place of the usual ones"},
    {OPTION_WITH_PATH,      "with-path",      NULL,     "ops, op tree, timeline: show the critical path"},
    {OPTION_SPEEDUP,        "speedup",        "REGEX=FACTOR", "what-if: this is so much faster; inf removes it"},
    {OPTION_INPUT_PATTERN,  "input-pattern",  "REGEX",  "host events that also count as loading input"},
    {OPTION_COMPILE_PATTERN, "compile-pattern", "REGEX", "host events that also count as compiling"},
    {OPTION_PEAK_FLOPS,     "peak-flops",     "RATE",   "FLOPs a second of one device, such as 989T"},
    {OPTION_PEAK_BANDWIDTH, "peak-bandwidth", "RATE",   "bytes a second of one device, such as 3.35T"},
    {OPTION_MEMORY_SPACE,   "memory-space",   "N",      "heap: 0 is main memory (the default), 1 VMEM, 5 host"},
    {OPTION_ALLOCATOR,      "allocator",      "REGEX",  "only these allocators"},
    {OPTION_AT,             "at",             "N",      "buffers, allocations: at this position, not the peak"},
    {OPTION_FORMAT,         "format",         "FORMAT", "text (the default), csv, json or markdown"},
    {OPTION_SORT,           "sort",           "COLUMN", "amounts descend, names ascend; -COLUMN reverses"},
    {OPTION_LIMIT,          "limit",          "N",      "print at most N rows"},
    {OPTION_OUTPUT,         "output",         "FILE",   "(-o) export: FILE, or DIR/; capture: a log directory"},
    {OPTION_FORCE,          "force",          NULL,     "export: replace a file that xpview did not write"},
    {OPTION_DURATION,       "duration",       "TIME",   "capture: for so long; by default 2s"},
    {OPTION_EVERY,          "every",          "TIME",   "capture: repeat; fatal to a job that traces itself"},
    {OPTION_KEEP,           "keep",           "N",      "capture --every: the last N runs stay; by default 8"},
    {OPTION_HOST_EVENTS,    "host-events",    NULL,     "capture: from any job, though JAX 0.5 to 0.8 hang"},
    {OPTION_FAIL_OVER,      "fail-over",      "PERCENT", "diff: exit 3 if the step, or --filter's ops, grew more"},
    {OPTION_FAIL_MEMORY_OVER, "fail-memory-over", "PERCENT", "diff: exit 3 if the peak memory grew more"},
    {OPTION_LIST,           "list",           NULL,     "name the reports, or the columns of one"},
    {OPTION_PANE,           "pane",           "NAME",   "start in this pane or report; export: this tree"},
    {OPTION_ZOOM,           "zoom",           "FROM,UNTIL", "start the timeline on this window of time"},
    {OPTION_SELECT,         "select",         "NAME",   "start on the row or op of this name"},
    {OPTION_FLAME,          "flame",          NULL,     "start on the tree as a flame graph"},
    {OPTION_SOURCE_PREFIX,  "source-prefix",  "OLD=NEW", "where the profile's source files are here"},
    {OPTION_ASCII,          "ascii",          NULL,     "draw with ASCII only"},
    {OPTION_THREADS,        "threads",        "N",      "work on N threads; by default the cores, up to 8"},
    {OPTION_ALLOW,          "allow",          "LIMIT=N", "raise nesting, rows, tracks, names or expansion"},
    {OPTION_KEYS,           "keys",           NULL,     "print the keys"},
    {OPTION_PATTERNS,       "patterns",       NULL,     "print the patterns that say what a host event does"},
    {OPTION_HELP,           "help",           NULL,     "print this"},
    {OPTION_VERSION,        "version",        NULL,     "print the version"},
};
/* clang-format on */

void options_print_help(FILE *out)
{
    fputs("Usage: xpview [OPTION]... [PATH]...\n"
          "       xpview report NAME [OPTION]... [PATH]...\n"
          "       xpview diff [OPTION]... BEFORE AFTER\n"
          "       xpview capture [--duration TIME] [-o DIR] [HOST:]PORT...\n"
          "       xpview export chrome|xplane|op-profile|folded|pprof|summary -o FILE PATH...\n"
          "Browse a JAX, TensorFlow, XLA or PyTorch profile, or print one table.\n"
          "PATH is a profile in any format, - for standard input, or a directory above\n"
          "one; by default the current directory. In the viewer, ? lists the keys.\n\n",
          out);
    for (const struct described_option *option = described; option < described + COUNT(described); option++)
        fprintf(out, "  --%s %-*s %s\n", option->name, 21 - (int)strlen(option->name),
                option->value ? option->value : "", option->help);
}

static bool parse_choice(const char *text, const char *const *names, size_t count, unsigned *choice)
{
    for (*choice = 0; *choice < count; ++*choice)
        if (equals(text, names[*choice]))
            return true;
    return false;
}

static bool parse_natural(const char *text, int64_t *value)
{
    return parse_integer(text, value) && *value >= 0;
}

static bool parse_moment(const char *text, int64_t *ps)
{
    return parse_time(text, ps) && *ps > -TIME_LIMIT && *ps < TIME_LIMIT;
}

/* A time of at least a millisecond, which may also be in minutes. */
static bool parse_period(const char *text, int64_t *ms)
{
    size_t digits = strspn(text, "0123456789.");
    bool is_minutes = is_one_of(text + digits, "m min");
    char in_seconds[32];
    int64_t ps;

    snprintf(in_seconds, sizeof in_seconds, "%.*ss", (int)digits, text);
    if (!parse_moment(is_minutes ? in_seconds : text, &ps))
        return false;
    *ms = ps / 1000000 * (is_minutes ? 60 : 1) / 1000;
    return *ms >= 1;
}

static bool parse_window(const char *text, struct range *window)
{
    size_t length = strcspn(text, ",");
    char from[64];

    snprintf(from, sizeof from, "%.*s", (int)MIN(length, sizeof from - 1), text);
    return text[length] && parse_moment(from, &window->from_ps) && parse_moment(text + length + 1, &window->until_ps) &&
           range_length(*window);
}

static bool parse_percent(const char *text, double *percent)
{
    char *end;

    *percent = strtod(text, &end);
    return end > text && (!*end || equals(end, "%")) && isfinite(*percent) && *percent >= 0;
}

static bool apply_to_scope(struct scope *scope, int id, const char *value)
{
    switch (id) {
    case OPTION_FILTER:
        return pattern_set(scope->filter, value);
    case OPTION_HOST:
        return pattern_set(scope->host, value);
    case OPTION_DEVICE:
        return pattern_set(scope->device, value);
    case OPTION_PROGRAM:
        return pattern_set(scope->program, value);
    case OPTION_FROM:
        return parse_moment(value, &scope->range.from_ps);
    case OPTION_UNTIL:
        return parse_moment(value, &scope->range.until_ps);
    case OPTION_STEP:
        return parse_integer(value, &scope->step) && scope->step != UNKNOWN;
    default:
        return parse_rate(value, id == OPTION_PEAK_FLOPS ? &scope->peak_flops : &scope->peak_bandwidth);
    }
}

static bool apply(struct options *options, int id, const char *value)
{
    static const char *const formats[] = {"text", "csv", "json", "markdown"};
    unsigned choice = 0;
    int64_t number = 0;
    bool ok = true;

    switch (id) {
    case OPTION_DEMO:
        vec_push(&options->paths, DEMO_PATH);
        break;
    case OPTION_WATCH:
        options->watches = true;
        break;
    case OPTION_ALIGN:
        options->aligns = true;
        break;
    case OPTION_FORCE:
        options->forces = true;
        break;
    case OPTION_OUTPUT:
        options->target = value;
        return *value;
    case OPTION_DURATION:
        return parse_period(value, &options->duration_ms);
    case OPTION_EVERY:
        return parse_period(value, &options->every_ms);
    case OPTION_KEEP:
        ok = parse_natural(value, &number) && number >= 1;
        options->keep = (size_t)number;
        break;
    case OPTION_HOST_EVENTS:
        options->forces_host_events = true;
        break;
    case OPTION_FAIL_OVER:
    case OPTION_FAIL_MEMORY_OVER:
        return parse_percent(value, id == OPTION_FAIL_OVER ? &options->time_limit : &options->memory_limit);
    case OPTION_RUN:
        options->run_pattern = value;
        break;
    case OPTION_GROUP_BY:
        ok = parse_choice(value, grouping_names, GROUPING_COUNT, &choice);
        options->query.grouping = (enum grouping)choice;
        break;
    case OPTION_WITH_IDLE:
        options->query.with_idle = true;
        break;
    case OPTION_BY_TYPE:
        options->query.by_type = true;
        break;
    case OPTION_STEP_PATTERN:
        options->hints.step = value;
        break;
    case OPTION_WITH_PATH:
        options->query.with_path = true;
        break;
    case OPTION_SPEEDUP:
        return query_add_speedup(&options->query, value);
    case OPTION_INPUT_PATTERN:
        options->hints.input = value;
        break;
    case OPTION_COMPILE_PATTERN:
        options->hints.compile = value;
        break;
    case OPTION_PATTERNS:
        options->command = COMMAND_PATTERNS;
        break;
    case OPTION_ALLOCATOR:
        return pattern_set(options->query.allocator, value);
    case OPTION_MEMORY_SPACE:
        return parse_natural(value, &options->query.memory_space);
    case OPTION_AT:
        return parse_natural(value, &options->query.position);
    case OPTION_FORMAT:
        ok = options->has_format = parse_choice(value, formats, COUNT(formats), &choice);
        options->output.format = (enum output_format)choice;
        break;
    case OPTION_SORT:
        options->sort = value;
        break;
    case OPTION_LIMIT:
        ok = parse_natural(value, &number);
        options->output.limit = (size_t)number;
        break;
    case OPTION_PANE:
        options->pane = value;
        break;
    case OPTION_FLAME:
        options->flame = true;
        break;
    case OPTION_SELECT:
        options->select = value;
        break;
    case OPTION_ZOOM:
        return parse_window(value, &options->zoom);
    case OPTION_SOURCE_PREFIX:
        vec_push(&options->prefixes, value);
        return strchr(value, '=');
    case OPTION_ALLOW:
        vec_push(&options->allowances, value);
        return limit_set(value);
    case OPTION_ASCII:
        options->ascii = true;
        break;
    case OPTION_THREADS:
        ok = parse_natural(value, &number) && number >= 1 && number <= MOST_THREADS;
        options->threads = (size_t)number;
        break;
    case OPTION_LIST:
    case OPTION_KEYS:
    case OPTION_HELP:
    case OPTION_VERSION:
        options->command = id == OPTION_LIST   ? COMMAND_LIST
                           : id == OPTION_KEYS ? COMMAND_KEYS
                           : id == OPTION_HELP ? COMMAND_HELP
                                               : COMMAND_VERSION;
        break;
    default:
        return apply_to_scope(&options->query.scope, id, value);
    }
    return ok;
}

static void add_word(struct options *options, const char *word, size_t position, const char **verb)
{
    if (position == 0 && is_one_of(word, "report diff export capture"))
        *verb = word;
    else if (position == 1 && is_one_of(*verb, "report export"))
        options->report = word;
    else
        vec_push(&options->paths, word);
}

static bool settle_capture(const struct options *options, struct error *err)
{
    if (options->keep && !options->every_ms)
        return error_set(err, ERROR_USAGE, "--keep is for xpview capture --every");
    if (options->command != COMMAND_CAPTURE)
        return !(options->duration_ms || options->every_ms || options->forces_host_events) ||
               error_set(err, ERROR_USAGE, "--duration, --every and --host-events are for xpview capture");
    if (options->has_format || options->run_pattern || options->watches)
        return error_set(err, ERROR_USAGE, "--format, --run and --watch are not for xpview capture");
    return options->paths.count ||
           error_set(err, ERROR_USAGE,
                     "which job? Give HOST:PORT, or the PORT that it passed to jax.profiler.start_server()");
}

static bool settle_command(struct options *options, const char *verb, struct error *err)
{
    const char *table = equals(verb, "report") ? options->report : equals(verb, "export") ? options->pane : NULL;
    bool compares_two =
        table && starts_with(table, "diff") && options->paths.count == 2 && options->query.scope.step == UNKNOWN;

    if (options->command != COMMAND_BROWSE)
        return true;
    options->is_diff = equals(verb, "diff") || compares_two;
    options->command = equals(verb, "report")    ? COMMAND_REPORT
                       : equals(verb, "export")  ? COMMAND_EXPORT
                       : equals(verb, "capture") ? COMMAND_CAPTURE
                                                 : COMMAND_BROWSE;
    if (options->is_diff && options->paths.count != 2)
        return error_set(err, ERROR_USAGE, "diff takes two paths, BEFORE and AFTER");
    if ((!options->is_diff || options->command == COMMAND_EXPORT) &&
        !(isnan(options->time_limit) && isnan(options->memory_limit)))
        return error_set(err, ERROR_USAGE, "--fail-over and --fail-memory-over are for xpview diff");
    if (options->target && options->command != COMMAND_EXPORT && options->command != COMMAND_CAPTURE)
        return error_set(err, ERROR_USAGE, "-o is for xpview export and capture; a report goes to standard output");
    if (options->forces && options->command != COMMAND_EXPORT)
        return error_set(err, ERROR_USAGE, "--force is for xpview export");
    return settle_capture(options, err);
}

/* musl's getopt would take a lone - for the end of the options. */
static int next_option(int argc, char **argv, const struct option *table, int *index)
{
    if (optind >= argc || !equals(argv[optind], "-"))
        return getopt_long(argc, argv, "-:ho:", table, index);
    optarg = argv[optind++];
    return OPTION_PATH;
}

bool options_parse(struct options *options, int argc, char **argv, struct error *err)
{
    struct option table[COUNT(described) + 1] = {{0}};
    const char *verb = "";
    size_t words = 0;
    int index = 0;

    *options = (struct options){.hints = {"", "", ""},
                                .zoom = NO_TIME,
                                .query = query_default(),
                                .output.limit = SIZE_MAX,
                                .time_limit = NAN,
                                .memory_limit = NAN};
    for (size_t i = 0; i < COUNT(described); i++)
        table[i] = (struct option){described[i].name, described[i].value ? required_argument : no_argument, NULL,
                                   (int)described[i].id};
    for (int id; (id = next_option(argc, argv, table, &index)) != -1;) {
        if (id == '?' && optopt > 0 && optopt < OPTION_FILTER)
            return error_set(err, ERROR_USAGE, "unknown option -%c; see --help", optopt);
        if (id == '?' || id == ':')
            return error_set(err, ERROR_USAGE, id == ':' ? "%s needs a value" : "unknown option %s; see --help",
                             argv[optind - 1]);
        if (id == OPTION_PATH)
            add_word(options, optarg, words++, &verb);
        else if (id == 'o' && !*optarg)
            return error_set(err, ERROR_USAGE, "-o needs a value");
        else if (id == 'o')
            options->target = optarg;
        else if (!apply(options, id == 'h' ? OPTION_HELP : id, optarg))
            return error_set(err, ERROR_USAGE, "--%s cannot be \"%.100s\" (%s: %s)", described[index].name, optarg,
                             described[index].value, described[index].help);
    }
    for (; optind < argc; optind++)
        vec_push(&options->paths, argv[optind]);
    if (!options->paths.count && !equals(verb, "capture"))
        vec_push(&options->paths, ".");

    if (options->query.scope.range.from_ps >= options->query.scope.range.until_ps)
        return error_set(err, ERROR_USAGE, "--from must be earlier than --until");
    return settle_command(options, verb, err);
}

void options_free(struct options *options)
{
    free(options->paths.items);
    free(options->prefixes.items);
    free(options->allowances.items);
}
