/* The tables about what the host's runtime does: pipelines, functions and counters. */
#include "analysis/events/counters.h"
#include "analysis/steps/functions.h"
#include "analysis/steps/tf_data.h"
#include "report/reports.h"

/* clang-format off */
#define AT(member) offsetof(struct iterator_row, member)
static const struct column iterator_columns[] = {
    {"depth",           "Depth",      UNIT_INDEX, AT(tree.depth),      SHOW_NEVER,   "0 for a pipeline"},
    {"host",            "Host",       UNIT_TEXT,  AT(host_name),       SHOW_IF_WIDE, "Host name"},
    {"name",            "Iterator",   UNIT_TEXT,  AT(name),            SHOW_NAME,    "Pipeline or iterator"},
    {"long_name",       "In full",    UNIT_TEXT,  AT(long_name),       SHOW_NEVER,   "The name of its events"},
    {"calls",           "Calls",      UNIT_COUNT, AT(calls),           SHOW_ALWAYS,  "That served a call of the pipeline"},
    {"total_ps",        "Total",      UNIT_PS,    AT(total_ps),        SHOW_IF_WIDE, "Of all calls"},
    {"self_ps",         "Self",       UNIT_PS,    AT(self_ps),         SHOW_ALWAYS,  "The same, less the iterators that it calls"},
    {"mean_ps",         "Mean",       UNIT_PS,    AT(mean_ps),         SHOW_USUALLY, "Of a call"},
    {"min_ps",          "Min",        UNIT_PS,    AT(min_ps),          SHOW_IF_WIDE, "Shortest call"},
    {"max_ps",          "Max",        UNIT_PS,    AT(max_ps),          SHOW_USUALLY, "Longest call"},
    {"slowest_self_ps", "In slowest", UNIT_PS,    AT(slowest_self_ps), SHOW_ALWAYS,  "Self time in the pipeline's slowest call, if that waited for it"},
    {"slow_calls",      "Slow",       UNIT_COUNT, AT(slow_calls),      SHOW_ALWAYS,  "The pipeline's calls over 50 us; those that an iterator held up most"},
    {"async",           "Async",      UNIT_BOOL,  AT(is_async),        SHOW_IF_WIDE, "It works ahead, on other threads"},
    {"bottleneck",      "Bottleneck", UNIT_TEXT,  AT(bottleneck),      SHOW_IF_WIDE, "Of a pipeline's slowest call"},
    {"advice",          "To try",     UNIT_TEXT,  AT(advice),          SHOW_NEVER,   "For that bottleneck"},
};
#undef AT

#define AT(member) offsetof(struct function_row, member)
static const struct column function_columns[] = {
    {"name",            "Function",  UNIT_TEXT,  AT(name),            SHOW_NAME,    "A tf.function, or a compiled JAX or PyTorch function"},
    {"framework",       "Of",        UNIT_TEXT,  AT(framework),       SHOW_IF_WIDE, "TensorFlow, JAX or PyTorch"},
    {"calls",           "Calls",     UNIT_COUNT, AT(calls),           SHOW_ALWAYS,  "In all modes"},
    {"self_ps",         "Self",      UNIT_PS,    AT(self_ps),         SHOW_USUALLY, "On the calling thread, less the functions inside"},
    {"compiles",        "Compiles",  UNIT_COUNT, AT(compiles),        SHOW_ALWAYS,  "Calls that traced or compiled"},
    {"compile_ps",      "Cost",      UNIT_PS,    AT(compile_ps),      SHOW_ALWAYS,  "The time of those"},
    {"compile_steps",   "In steps",  UNIT_TEXT,  AT(compile_steps),   SHOW_USUALLY, "The first few steps that they fall in"},
    {"expensive_share", "Expensive", UNIT_SHARE, AT(expensive_share), SHOW_USUALLY, "Self time in eager and traced calls"},
    {"tracing_count",   "Tracings",  UNIT_COUNT, AT(tracing_count),   SHOW_IF_WIDE, "Since the process started"},
    {"compiler",        "Compiler",  UNIT_TEXT,  AT(compiler_name),   SHOW_IF_WIDE, "XLA, other or mixed"},
    {"eager_calls",     "Eager",     UNIT_COUNT, AT(calls_by_mode[CALL_EAGER]),      SHOW_IF_WIDE, "Calls that ran op by op"},
    {"traced_calls",    "Traced",    UNIT_COUNT, AT(calls_by_mode[CALL_TRACED]),     SHOW_IF_WIDE, "Calls that traced first"},
    {"cached_calls",    "Cached",    UNIT_COUNT, AT(calls_by_mode[CALL_CACHED]),     SHOW_IF_WIDE, "Calls that did not"},
    {"concrete_calls",  "Concrete",  UNIT_COUNT, AT(calls_by_mode[CALL_CONCRETE]),   SHOW_IF_WIDE, "Calls of a concrete function"},
    {"eager_ps",        "Eager time",    UNIT_PS, AT(self_ps_by_mode[CALL_EAGER]),    SHOW_NEVER, "Self time of those calls"},
    {"traced_ps",       "Traced time",   UNIT_PS, AT(self_ps_by_mode[CALL_TRACED]),   SHOW_NEVER, "Self time of those calls"},
    {"cached_ps",       "Cached time",   UNIT_PS, AT(self_ps_by_mode[CALL_CACHED]),   SHOW_NEVER, "Self time of those calls"},
    {"concrete_ps",     "Concrete time", UNIT_PS, AT(self_ps_by_mode[CALL_CONCRETE]), SHOW_NEVER, "Self time of those calls"},
    {"advice",          "Why",       UNIT_TEXT,  AT(advice),          SHOW_NEVER,   "How to find what made it compile"},
};
#undef AT

#define AT(member) offsetof(struct counter_row, member)
static const struct column counter_columns[] = {
    {"host",        "Host",    UNIT_TEXT,  AT(host_name),      SHOW_IF_WIDE, "Host name"},
    {"process",     "Process", UNIT_TEXT,  AT(process),        SHOW_USUALLY, "The plane's name"},
    {"name",        "Counter", UNIT_TEXT,  AT(is.name),        SHOW_NAME,    "A series, or a tfstreamz metric"},
    {"samples",     "Samples", UNIT_COUNT, AT(is.samples),     SHOW_IF_WIDE, "In scope; of a distribution, since the process started"},
    {"last",        "Last",    UNIT_REAL,  AT(is.last),        SHOW_IF_WIDE, "Sample"},
    {"min",         "Min",     UNIT_REAL,  AT(is.min),         SHOW_USUALLY, "Lowest"},
    {"mean",        "Mean",    UNIT_REAL,  AT(is.mean),        SHOW_ALWAYS,  "Over time"},
    {"p50",         "Median",  UNIT_REAL,  AT(is.p50),         SHOW_ALWAYS,  "Of the samples"},
    {"p95",         "95%",     UNIT_REAL,  AT(is.p95),         SHOW_IF_WIDE, "95th percentile"},
    {"p99",         "99%",     UNIT_REAL,  AT(is.p99),         SHOW_ALWAYS,  "99th percentile"},
    {"max",         "Max",     UNIT_REAL,  AT(is.max),         SHOW_ALWAYS,  "Highest"},
    {"text",        "Text",    UNIT_TEXT,  AT(is.text),        SHOW_IF_WIDE, "Of a metric that is no number"},
    {"description", "About",   UNIT_TEXT,  AT(is.description), SHOW_IF_WIDE, "As the file describes it"},
};
#undef AT
/* clang-format on */

static struct evidence iterator_evidence(const struct table *table, size_t index)
{
    const struct iterator_row *row = table_row(table, index, NULL);

    return (struct evidence){.host = row->host, .track = row->track, .event = row->event};
}

static void build_tf_data(struct request *request, struct table *table)
{
    struct pipelines pipelines = pipelines_compute(request);

    table_set_rows(table, pipelines.rows, pipelines.count);
    table->is_tree = true;
    table->headline = pipelines.verdict;
    table->note = pipelines.note;
    table->evidence = iterator_evidence;
}

static struct evidence function_evidence(const struct table *table, size_t index)
{
    const struct function_row *row = table_row(table, index, NULL);

    return (struct evidence){.host = row->host, .track = row->track, .event = {row->lane, row->index}};
}

static void build_functions(struct request *request, struct table *table)
{
    struct function_table functions = functions_compute(request);
    const struct function_row *worst = functions.rows;

    table_set_rows(table, functions.rows, functions.count);
    if (functions.count && worst->compiles)
        table->headline = arena_printf(
            request->arena, "%s was traced or compiled %s time%s during the capture, for %s. %s%s", worst->name,
            format_count(worst->compiles).text, worst->compiles == 1 ? "" : "s", format_time(worst->compile_ps).text,
            worst->advice ? worst->advice : "", worst->advice ? "." : "");
    table->note = functions.note;
    table->evidence = function_evidence;
}

static struct evidence counter_evidence(const struct table *table, size_t index)
{
    const struct counter_row *row = table_row(table, index, NULL);

    return (struct evidence){
        .host = row->of.host,
        .track = row->of.track,
        .event = {0, row->of.track ? lane_first_starting(row->of.track->lanes, row->range.from_ps) : 0}};
}

static void build_counters(struct request *request, struct table *table)
{
    struct counter_table counters = counters_compute(request);

    table_set_rows(table, counters.rows, counters.count);
    table->note = counters.note;
    table->evidence = counter_evidence;
}

const struct report tf_data_report = REPORT("tf-data", "Each tf.data pipeline, and its bottleneck", iterator_columns,
                                            build_tf_data, .obeys = HOST_SCOPE);
const struct report functions_report =
    REPORT("tf-functions", "Calls and compiles of jax.jit, torch.compile and tf.function; also: compiles",
           function_columns, build_functions, .alias = "compiles", .obeys = HOST_SCOPE | WITH_COMPILE_PATTERN);
const struct report counters_report = REPORT("counters", "Counters and tfstreamz metrics, with percentiles",
                                             counter_columns, build_counters, .obeys = DEVICE_SCOPE);
