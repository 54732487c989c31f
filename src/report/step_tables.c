/* The tables about steps. */
#include "analysis/findings/findings.h"
#include "analysis/steps/input.h"
#include "analysis/steps/serving.h"
#include "report/reports.h"

/* clang-format off */
#define PART_COLUMNS(showing)                                                                                          \
    {"compute_ps",    "Compute", UNIT_PS, AT(parts_ps[STEP_COMPUTE]),    SHOW_USUALLY, "An op computes"},              \
    {"collective_ps", "Comms",   UNIT_PS, AT(parts_ps[STEP_COLLECTIVE]), SHOW_USUALLY, "Collectives that no compute hides"}, \
    {"transfer_ps",   "Copies",  UNIT_PS, AT(parts_ps[STEP_TRANSFER]),   showing,      "Copies and outfeed that neither hides"}, \
    {"input_ps",      "Input",   UNIT_PS, AT(parts_ps[STEP_INPUT]),      SHOW_USUALLY, "Infeed, and idle while the host gets input"}, \
    {"compile_ps",    "Compile", UNIT_PS, AT(parts_ps[STEP_COMPILE]),    showing,      "Idle while the host compiles"}, \
    {"launch_ps",     "Launch",  UNIT_PS, AT(parts_ps[STEP_LAUNCH]),     showing,      "Idle while the host launches work"}, \
    {"host_ps",       "Host",    UNIT_PS, AT(parts_ps[STEP_HOST]),       showing,      "Idle while the host does something else"}, \
    {"other_ps",      "Other",   UNIT_PS, AT(parts_ps[STEP_OTHER]),      showing,      "Idle, and nothing traced says why"}

#define COPY_COLUMNS(key, title, direction)                                                                            \
    {key "_count", title " copies", UNIT_COUNT, AT(copies[direction].count),   SHOW_NEVER, "Copies that start in the step"}, \
    {key "_ps",    title " time",   UNIT_PS,    AT(copies[direction].time_ps), SHOW_NEVER, "Their time, hidden or not"}, \
    {key "_bytes", title " size",   UNIT_BYTES, AT(copies[direction].bytes),   SHOW_NEVER, "Their size"}

#define AT(member) offsetof(struct step_row, member)
static const struct column step_columns[] = {
    {"name",        "Step",     UNIT_TEXT,   AT(name),        SHOW_NAME,    "Its marker or program, and its number"},
    {"step",        "Number",   UNIT_INDEX,  AT(step),        SHOW_NEVER,   "As --step takes it"},
    {"kind",        "Kind",     UNIT_TEXT,   AT(kind),        SHOW_NEVER,   "Steps that run other programs are another kind"},
    {"host",        "On",       UNIT_TEXT,   AT(host_name),   SHOW_USUALLY, "Host name"},
    {"device",      "Device",   UNIT_TEXT,   AT(device),      SHOW_USUALLY, "CPU where there is none"},
    {"inferred",    "Inferred", UNIT_BOOL,   AT(inferred),    SHOW_NEVER,   "From work that repeats, for want of markers"},
    {"phase",       "Phase",    UNIT_TEXT,   AT(phase),       SHOW_NEVER,   "A server's prefill, decode or mixed"},
    {"batch_size",  "Batch",    UNIT_COUNT,  AT(load.batch_size), SHOW_NEVER, "A server's sequences"},
    {"tokens",      "Tokens",   UNIT_COUNT,  AT(load.tokens), SHOW_NEVER,   "That a server computes in the step"},
    {"start_ps",    "Start",    UNIT_MOMENT, AT(start_ps),    SHOW_IF_WIDE, "From the start of the profile"},
    {"marker_ps",   "Marker",   UNIT_PS,     AT(marker_ps),   SHOW_IF_WIDE, "The host's if it encloses the device's work, else that work"},
    {"duration_ps", "Time",     UNIT_PS,     AT(duration_ps), SHOW_ALWAYS,  "Until the next step starts; the parts add up to it"},
    PART_COLUMNS(SHOW_USUALLY),
    {"partial",     "Partial",  UNIT_BOOL,   AT(partial),     SHOW_IF_WIDE, "Cut by the capture, and left out of averages"},
    {"inferred_input_ps", "Inferred input", UNIT_PS, AT(inferred_input_ps), SHOW_NEVER, "Of the input, what goes by a function's name"},
    COPY_COLUMNS("to_device", "To device", DIRECTION_TO_DEVICE),
    COPY_COLUMNS("to_host", "To host", DIRECTION_TO_HOST),
    COPY_COLUMNS("among_devices", "Among devices", DIRECTION_AMONG_DEVICES),
};
#undef AT

#define AT(member) offsetof(struct serving_row, member)
static const struct column serving_columns[] = {
    {"phase",             "Phase",    UNIT_TEXT,  AT(phase),             SHOW_NAME,    "prefill, decode or mixed"},
    {"batch_size",        "Batch",    UNIT_COUNT, AT(batch_size),        SHOW_ALWAYS,  "Sequences in a step"},
    {"steps",             "Steps",    UNIT_COUNT, AT(steps),             SHOW_ALWAYS,  "One that several ranks share counts once"},
    {"median_ps",         "Median",   UNIT_PS,    AT(median_ps),         SHOW_ALWAYS,  "Of a step, on its slowest device"},
    {"tokens",            "Tokens",   UNIT_COUNT, AT(tokens),            SHOW_USUALLY, "Computed in a step: the median"},
    {"tokens_per_second", "Tokens/s", UNIT_REAL,  AT(tokens_per_second), SHOW_ALWAYS,  "These steps' tokens over their time"},
    {"idle_share",        "Idle",     UNIT_SHARE, AT(idle_share),        SHOW_ALWAYS,  "Of their time, when a device runs nothing"},
    {"total_ps",          "Total",    UNIT_PS,    AT(total_ps),          SHOW_IF_WIDE, "Of these steps"},
    {"time_share",        "Share",    UNIT_SHARE, AT(time_share),        SHOW_USUALLY, "Of all steps' time"},
};
#undef AT

#define AT(member) offsetof(struct pod_row, is.member)
static const struct column pod_columns[] = {
    {"name",        "Step",       UNIT_TEXT,  AT(name),          SHOW_NAME,    "Its marker or program, and its number"},
    {"step",        "Number",     UNIT_INDEX, AT(step),          SHOW_NEVER,   "As --step takes it"},
    {"host",        "On",         UNIT_TEXT,  AT(host_name),     SHOW_USUALLY, "Host name"},
    {"device",      "Device",     UNIT_TEXT,  AT(device),        SHOW_ALWAYS,  "The core"},
    {"chip",        "Chip",       UNIT_INDEX, AT(position.chip), SHOW_IF_WIDE, "Counted over the run"},
    {"x",           "X",          UNIT_INDEX, AT(position.x),    SHOW_IF_WIDE, "Of the chip in the mesh"},
    {"y",           "Y",          UNIT_INDEX, AT(position.y),    SHOW_IF_WIDE, "Of the chip in the mesh"},
    {"z",           "Z",          UNIT_INDEX, AT(position.z),    SHOW_IF_WIDE, "Of the chip in the mesh"},
    {"duration_ps", "Time",       UNIT_PS,    AT(duration_ps),   SHOW_ALWAYS,  "Until the next step starts"},
    {"bottleneck",  "Bottleneck", UNIT_TEXT,  offsetof(struct pod_row, bottleneck),   SHOW_ALWAYS,  "The largest part"},
    {"longest_wait", "Waits for", UNIT_TEXT,  offsetof(struct pod_row, longest_wait), SHOW_ALWAYS, "The largest part that is not compute"},
    PART_COLUMNS(SHOW_IF_WIDE),
};
#undef AT

#define AT(member) offsetof(struct input_row, member)
static const struct column input_columns[] = {
    {"depth",    "Depth",    UNIT_INDEX, AT(tree.depth), SHOW_NEVER,   "0 for a kind of step or a class of op"},
    {"section",  "Section",  UNIT_TEXT,  AT(section),    SHOW_NEVER,   "verdict, and its waits; host, and its ops"},
    {"name",     "Name",     UNIT_TEXT,  AT(name),       SHOW_NAME,    "A kind of step and what it waits in; a class of input op and its ops"},
    {"step_ps",  "A step",   UNIT_PS,    AT(step_ps),    SHOW_ALWAYS,  "The wait of each step and device"},
    {"share",    "Share",    UNIT_SHARE, AT(share),      SHOW_ALWAYS,  "Of a step; or of all input ops' self time"},
    {"self_ps",  "Self",     UNIT_PS,    AT(self_ps),    SHOW_USUALLY, "An op's time, less the ops inside it"},
    {"total_ps", "Total",    UNIT_PS,    AT(total_ps),   SHOW_IF_WIDE, "Over all steps and devices, or all runs"},
    {"count",    "Count",    UNIT_COUNT, AT(count),      SHOW_USUALLY, "Steps, or runs"},
    {"verdict",  "Verdict",  UNIT_TEXT,  AT(verdict),    SHOW_IF_WIDE, "Highly input-bound from 20%, moderately from 5%"},
    {"inferred", "Inferred", UNIT_BOOL,  AT(inferred),   SHOW_IF_WIDE, "Goes by a function's name; see --patterns"},
};
#undef AT
/* clang-format on */

static struct evidence step_evidence(const struct table *table, size_t index)
{
    const struct step_row *row = table_row(table, index, NULL);

    return (struct evidence){.host = row->host,
                             .has_step = true,
                             .step = row->step,
                             .has_range = row->start_ps != UNKNOWN,
                             .range = {row->start_ps, add_capped(row->start_ps, row->duration_ps)}};
}

/* A step that could not be split has parts of 0, so that sums of steps stay sums. The table must not say 0. */
static bool is_unsplit(const struct step_row *row)
{
    for (size_t part = 0; part < STEP_PARTS; part++)
        if (row->parts_ps[part])
            return false;
    return row->duration_ps > 0;
}

/* It spent time on transfers that no copy accounts for, such as offloading. */
static bool has_unlisted_copies(const struct step_row *row)
{
    for (size_t direction = 0; direction < DIRECTION_COUNT; direction++)
        if (row->copies[direction].count)
            return false;
    return row->parts_ps[STEP_TRANSFER] > 0;
}

static const struct step_row *rows_to_show(struct request *request, const struct step_table *steps)
{
    struct step_row *shown = NULL;

    for (size_t i = 0; i < steps->row_count; i++) {
        const struct step_row *row = &steps->rows[i];

        if (!is_unsplit(row) && !has_unlisted_copies(row) && step_part_is_known(request->run, row->host, STEP_COMPUTE))
            continue;
        if (!shown)
            shown = memcpy(arena_new(request->arena, struct step_row, steps->row_count), steps->rows,
                           steps->row_count * sizeof *shown);
        for (enum step_part part = 0; part < STEP_PARTS; part++)
            if (is_unsplit(row) || !step_part_is_known(request->run, row->host, part))
                shown[i].parts_ps[part] = UNKNOWN;
        if (shown[i].parts_ps[STEP_TRANSFER] == UNKNOWN || has_unlisted_copies(row))
            for (size_t direction = 0; direction < DIRECTION_COUNT; direction++)
                shown[i].copies[direction] = (struct copies){UNKNOWN, UNKNOWN, UNKNOWN};
        if (shown[i].parts_ps[STEP_INPUT] == UNKNOWN)
            shown[i].inferred_input_ps = UNKNOWN;
    }
    return shown ? shown : steps->rows;
}

static void build_steps(struct request *request, struct table *table)
{
    struct step_table *steps = arena_new(request->arena, struct step_table, 1);

    *steps = step_table_compute(request, true);
    table_set_rows(table, rows_to_show(request, steps), steps->row_count);
    table->result = steps;
    table->splits_time = true;
    table->first_row = steps->kind_count ? (size_t)(kind_median_step(steps->kinds)->rows - steps->rows) : 0;
    table->note = steps->note;
    table->evidence = step_evidence;
}

static struct evidence serving_evidence(const struct table *table, size_t index)
{
    const struct run_step *median = ((const struct serving_row *)table_row(table, index, NULL))->median;

    return (struct evidence){.host = median->rows->host,
                             .has_step = true,
                             .step = median->number,
                             .has_range = true,
                             .range = median->window};
}

static void build_serving(struct request *request, struct table *table)
{
    struct step_table steps = step_table_compute(request, true);
    struct serving serving = serving_compute(&steps, request->arena);

    table_set_rows(table, serving.rows, serving.count);
    table->evidence = serving_evidence;
    if (!serving.count)
        table->note = steps.kind_count || !request_is_narrowed(request)
                          ? "no step has the annotation of a server such as vLLM or SGLang"
                          : steps.note;
}

static const char *largest_part(const struct step_row *row, size_t first)
{
    size_t largest = first;

    if (row->parts_ps[first] == UNKNOWN)
        return NULL;
    for (size_t part = first; part < STEP_PARTS; part++)
        largest = row->parts_ps[part] > row->parts_ps[largest] ? part : largest;
    return row->parts_ps[largest] > 0 ? step_part_names[largest] : NULL;
}

static void build_pod(struct request *request, struct table *table)
{
    build_steps(request, table);

    const struct step_row *steps = table->rows;
    struct pod_row *rows = arena_new(request->arena, struct pod_row, table->row_count);

    for (size_t i = 0; i < table->row_count; i++)
        rows[i] =
            (struct pod_row){steps[i], largest_part(&steps[i], STEP_COMPUTE), largest_part(&steps[i], STEP_COLLECTIVE)};
    table_set_rows(table, rows, table->row_count);
}

static struct evidence input_evidence(const struct table *table, size_t index)
{
    const struct input_row *row = table_row(table, index, NULL);

    return (struct evidence){.host = row->host,
                             .op = row->op,
                             .event_name = row->event_name,
                             .events_first = true,
                             .pane = row->event_name || row->op     ? NULL
                                     : equals(row->section, "host") ? "tf-data"
                                                                    : "steps"};
}

static void build_input(struct request *request, struct table *table)
{
    struct input_table *input = arena_new(request->arena, struct input_table, 1);

    *input = input_compute(request);
    table_set_rows(table, input->rows, input->count);
    table->result = &input->steps;
    table->is_tree = true;
    table->headline = input->headline;
    table->note = input->count && *request->query.scope.filter
                      ? "the filter narrows only the calls and ops; the verdicts are of whole steps"
                      : input->note;
    table->evidence = input_evidence;
}

const struct report steps_report =
    REPORT("steps", "Where each step's time goes, on each device", step_columns, build_steps,
           .obeys = PROGRAM_SCOPE | WITH_PATTERNS, .summaries = SERVE_ALWAYS);
const struct report serving_report =
    REPORT("serving", "A server's step time and tokens a second, by phase and batch size", serving_columns,
           build_serving, .obeys = PROGRAM_SCOPE, .summaries = SERVE_ALWAYS);
const struct report pod_report = REPORT("pod", "Each core's bottleneck in each step", pod_columns, build_pod,
                                        .obeys = PROGRAM_SCOPE | WITH_PATTERNS, .summaries = SERVE_ALWAYS);
const struct report input_report = REPORT("input", "Whether steps wait for input, and in what", input_columns,
                                          build_input, .obeys = PROGRAM_SCOPE | WITH_PATTERNS);
