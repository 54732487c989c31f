/* The order of a load: read the tables, and then for each host put its records in order and make tracks. */
#include "load/nsys/nsys.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "load/nsys/formats.h"

/* They hold the job's environment and output too, so a host gets only those that its events use. */
static void read_strings(struct nsys *nsys)
{
    for (struct rows rows = database_scan(nsys->database, "StringIds", "id value"); rows_next(&rows);) {
        struct slice value = row_text(&rows, 1);

        idmap_put(&nsys->string_by_id, (uint64_t)row_integer(&rows, 0),
                  intern_add(&nsys->strings, value.start, value.length));
    }
}

/* 0 if the file does not say. */
static int64_t read_figure(struct database *database, const char *table, const char *column)
{
    int64_t figure = 0;

    for (struct rows rows = database_scan(database, table, column); rows_next(&rows);)
        figure = MAX(figure, row_integer(&rows, 0));
    return figure;
}

static void read_session(struct nsys *nsys)
{
    nsys->epoch_ns = read_figure(nsys->database, "TARGET_INFO_SESSION_START_TIME", "utcEpochNs");
    nsys->duration_ns = read_figure(nsys->database, "ANALYSIS_DETAILS", "duration");
    nsys->uptime_ns = read_figure(nsys->database, "ANALYSIS_DETAILS", "startTime");
    if (nsys->uptime_ns >= SINCE_1970_NS)
        nsys->uptime_ns = MAX(nsys->uptime_ns - nsys->epoch_ns, 0);
}

bool nsys_session_of(const struct source *source, int64_t *from_ns, int64_t *until_ns)
{
    struct nsys nsys = {.database = database_open(source, NULL)};

    read_session(&nsys);
    database_close(nsys.database);
    *from_ns = nsys.epoch_ns;
    *until_ns = add_capped(nsys.epoch_ns, nsys.duration_ns);
    return nsys.epoch_ns && nsys.duration_ns;
}

/* nsys profile --force-overwrite replaces the report, and leaves its old export. */
static void check_freshness(const struct reading *in)
{
    enum { LONGEST_COPY_SECONDS = 60 };
    struct arena scratch = {0};
    struct stat export, report;
    size_t suffix = suffix_length(in->path, nsys_format.shared_suffixes);
    const char *path =
        arena_printf(&scratch, "%.*snsys-rep", (int)(length_less_compression(in->path) - suffix), in->path);

    if (suffix && stat(in->path, &export) == 0 && stat(path, &report) == 0 &&
        difftime(report.st_mtime, export.st_mtime) > LONGEST_COPY_SECONDS)
        host_diagnose(in->host, SEVERITY_WARNING, "stale-export", 1,
                      arena_printf(&scratch,
                                   "%s is older than %s, and may be of an earlier run; delete it and export again",
                                   base_name(in->path), base_name(path)));
    arena_free(&scratch);
}

static void fill_host(void *context, size_t i)
{
    const struct nsys *nsys = context;
    struct nsys_process *process = nsys->processes.items[i];
    struct trace *trace = &process->trace;

    if (nsys->processes.count > 1)
        trace->host->name =
            arena_printf(&trace->host->arena, "%s process %" PRId64, trace->host->name, process->id & ID_MASK);
    trace->host->shares_clock = true;
    chrome_order(trace);
    nvtx_mark_backward(trace);
    nvtx_add_instructions(trace);
    nvtx_size_collectives(trace);
    nvtx_find_steps(trace);
    nsys_join_graphs(process);
    trace_make_tracks(trace);
    nsys_keep_rows(trace);
}

static void process_free(struct nsys_process *process)
{
    struct idmap *maps[] = {&process->texts, &process->threads,  &process->streams, &process->shapes,
                            &process->kinds, &process->creators, &process->clones,  &process->libc_tracks};

    for (size_t i = 0; i < COUNT(maps); i++)
        idmap_free(maps[i]);
    trace_free(&process->trace);
    free(process->originals.items);
    free(process->node_work.items);
    free(process->marks.items);
    free(process);
}

static bool read_export(struct reading *in, struct error *err)
{
    struct nsys nsys = {.database = database_open(in->source, in->progress), .in = in};

    check_freshness(in);
    read_strings(&nsys);
    read_session(&nsys);
    nsys_read_capacity(&nsys);
    nsys_read_work(&nsys);
    nvtx_read(&nsys);
    nsys_read_calls(&nsys);
    nsys_read_graph_nodes(&nsys);
    nsys_read_syncs(&nsys);
    nsys_read_gpus(&nsys);
    nsys_read_names(&nsys);
    nsys_read_libc_calls(&nsys);
    nsys_read_diagnostics(&nsys);

    bool ok = database_check(nsys.database, err) &&
              (nsys.processes.count ||
               error_set(err, ERROR_IO,
                         "an export of Nsight Systems with no CUDA or NVTX events; capture with --trace=cuda,nvtx, and "
                         "see that the job reaches its --capture-range"));

    database_close(nsys.database);
    intern_free(&nsys.strings);
    if (ok)
        parallel_for(nsys.processes.count, fill_host, &nsys);
    for (size_t i = 0; i < nsys.processes.count; i++)
        process_free(nsys.processes.items[i]);
    idmap_free(&nsys.string_by_id);
    idmap_free(&nsys.process_by_id);
    free(nsys.processes.items);
    free(nsys.buffer.text.items);
    return ok;
}

static bool is_export(const struct head *head)
{
    return database_mentions(head, "StringIds");
}

const struct reader nsys_format = {
    .name = "nsys",
    .yields = YIELDS_EVENTS,
    .rank = RANK_EVENTS,
    .shared_suffixes = "sqlite sqlite3 db",
    .recognises = is_export,
    .read = read_export,
};

static bool is_report(const struct head *head)
{
    return starts_with(head->bytes, "NVIDIA Tegra Profiler Report");
}

static bool refuse_report(struct reading *in, struct error *err)
{
    struct arena scratch = {0};
    struct builder advice = {0};
    size_t suffix = suffix_length(in->path, nsys_report_format.suffixes);
    bool is_named = suffix && length_less_compression(in->path) == strlen(in->path);
    const char *report = !is_named          ? "FILE.nsys-rep"
                         : *in->path == '-' ? arena_printf(&scratch, "./%s", in->path)
                                            : in->path;
    const char *export =
        arena_printf(&scratch, "%.*ssqlite", (int)(strlen(report) - (is_named ? suffix : strlen("nsys-rep"))), report);

    if (is_named && access(export, F_OK) == 0) {
        builder_add(&advice, "open its export: xpview");
    } else {
        builder_add(&advice, "export it first: nsys export --type sqlite --include-json true -o");
        builder_add_word(&advice, export);
        builder_add_word(&advice, report);
        builder_add(&advice, " && xpview");
    }
    builder_add_word(&advice, export);
    error_set(err, ERROR_IO, "an Nsight Systems report, whose format is closed; %s", builder_finish(&advice, &scratch));
    arena_free(&scratch);
    return false;
}

const struct reader nsys_report_format = {
    .name = "nsys-rep",
    .yields = YIELDS_EVENTS,
    .rank = RANK_UNREADABLE,
    .suffixes = "nsys-rep qdrep",
    .recognises = is_report,
    .read = refuse_report,
};
