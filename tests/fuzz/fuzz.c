/* The fuzz target. XPVIEW_FUZZ names the parser; a file that is for another is turned away. What loads goes on through
 * the analyses, an export and drawn frames. Without it, any file is taken, and everything is run on it. */
#include "fuzz.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "export/export.h"
#include "export/export_summary.h"
#include "load/load.h"
#include "load/origin.h"
#include "load/readers.h"
#include "report/write.h"
#include "ui/app/app.h"
#include "ui/app/reload.h"
#include "ui/panes/panes.h"

enum { REPORTS_AN_INPUT = 4, REJECTED = -1 };

static const char *parser; /* the name of a reader */
static bool runs_everything;
static char directory[] = "/tmp/xpview-fuzz-XXXXXX";
static FILE *nowhere;

static void remove_directory(void)
{
    rmdir(directory);
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    parser = getenv("XPVIEW_FUZZ");
    runs_everything = !parser || equals(parser, "all");
    setenv("LC_ALL", "C.UTF-8", 1);
    text_init(false);
    parallel_set_threads(1);
    nowhere = fopen("/dev/null", "r+e");
    if (!nowhere || !mkdtemp(directory) || !newterm("xterm-256color", nowhere, nowhere))
        fatal("cannot set up the fuzz target");
    atexit(remove_directory);
    draw_init();
    return 0;
}

void write_input(const char *path, const void *data, size_t size)
{
    FILE *file = fopen(path, "wbe");

    if (!file || (size && fwrite(data, 1, size, file) != size) || fclose(file) != 0)
        fatal("cannot write the input");
    utimensat(AT_FDCWD, path, (struct timespec[2]){{0}}, 0);
}

static struct query pick_query(const struct run *run, uint64_t *dice)
{
    static const char *const filters[] = {"a", "arg:1", "shape:f", "category:o"};
    struct query query = query_default();

    query.grouping = (enum grouping)pick(dice, GROUPING_COUNT);
    query.with_idle = (uint32_t)pick(dice, 2);
    if (!pick(dice, 6))
        pattern_set(query.scope.filter, filters[pick(dice, COUNT(filters))]);
    if (!pick(dice, 6) && range_length(run->span))
        query.scope.range = range_clip((struct range){range_middle(run->span), run->span.until_ps},
                                       (struct range){-TIME_LIMIT, TIME_LIMIT});
    if (!pick(dice, 12))
        query.scope.step = (int64_t)pick(dice, 3);
    return query;
}

static void write_export(struct request *request, uint64_t kind)
{
    const struct host *host = request->run->hosts.items[0];
    struct error ignored;

    if (kind == 0)
        export_op_profile(request, NULL, nowhere, &ignored);
    else if (kind == 1 && host_event_count(host))
        free(summary_write(host, NEEDS_ALL, request->progress).items);
    else if (kind == 2 && host_event_count(host) && !host_is_summary(host))
        export_chrome(request, NULL, nowhere, &ignored);
    else if (kind == 3 && host_event_count(host) && !host_is_summary(host))
        export_xplane(request, host, nowhere, &ignored);
}

static void analyse(const struct run *run, const struct report *report, uint64_t *dice)
{
    struct query query = pick_query(run, dice);
    struct progress progress = {0};
    struct arena arena = {0};
    struct request request;
    struct error ignored;

    if (request_open(&request, run, &query, &arena, &progress, &ignored)) {
        struct table table = report_build(report, &request);

        table_write(&table, &(struct output){.format = (enum output_format)pick(dice, 3), .limit = 200}, nowhere);
        write_export(&request, pick(dice, 16));
    }
    request_close(&request, &ignored);
    arena_free(&arena);
}

static void draw_at_rest(struct app *app)
{
    do {
        for (app_update(app); app->jobs_running; app_update(app)) {
            job_wait(app->job_pipe[0], -1);
            slots_collect(app);
        }
        app_draw(app);
        app_update(app);
    } while (app->jobs_running);
}

static void view(const struct run *run, const char *pane, uint64_t *dice)
{
    static const char keys[] = "jjjlllhw*fv]\n";
    struct app app = {.run = run,
                      .reload.request = &(struct browse_request){.kinds = &all_panes},
                      .query = query_default(),
                      .arguments = (const char *const[]){"", NULL},
                      .zoom = NO_TIME};

    if (pipe2(app.job_pipe, O_NONBLOCK) != 0)
        fatal("cannot make a pipe");
    resize_term(24, pick(dice, 2) ? 80 : 130);
    app_start(&app, pane, NULL, NULL);
    draw_at_rest(&app);
    for (int i = 0; i < 2; i++) {
        app_key(&app, &(struct input){.key = keys[pick(dice, sizeof keys - 1)]});
        draw_at_rest(&app);
    }
    app_free(&app);
    reload_free(&app.reload);
    close(app.job_pipe[0]);
    close(app.job_pipe[1]);
}

static void exercise(const struct run *run, uint64_t dice)
{
    static const char *const main_panes[] = {"timeline", "overview", "ops", "memory", "hlo"};
    size_t count = 1;

    while (all_reports[count])
        count++;
    for (size_t i = 0; i < REPORTS_AN_INPUT; i++)
        analyse(run, all_reports[pick(&dice, count)], &dice);
    view(run, pick(&dice, 2) ? main_panes[pick(&dice, COUNT(main_panes))] : all_reports[pick(&dice, count)]->name,
         &dice);
    for (size_t i = 0; runs_everything && i < count; i++) {
        analyse(run, all_reports[i], &dice);
        view(run, i ? all_reports[i]->name : "timeline", &dice);
    }
}

static bool is_for_parser(const char *path)
{
    struct progress progress = {0};
    struct source source;
    struct error ignored;
    const struct reader *reader =
        source_open(&source, path, &progress, &ignored) ? reader_of_source(&source, path, &ignored) : NULL;

    source_close(&source);
    return runs_everything || (reader && equals(reader->name, parser));
}

/* The readers of saved results go by a file's name. A first line may give one, and is then taken off the data. */
static void name_file(const uint8_t **data, size_t *size, char *path, size_t room)
{
    const uint8_t *end = *size ? memchr(*data, '\n', MIN(*size, 32)) : NULL;

    snprintf(path, room, "%s/%.*s", directory, end ? (int)(end - *data) : 0, end ? (const char *)*data : "");
    if (end && !strchr(path + sizeof directory, '/') && reader_by_name(path) && reader_by_name(path)->trusts_names) {
        *size -= (size_t)(end + 1 - *data);
        *data = end + 1;
    } else {
        snprintf(path, room, "%s/input", directory);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    uint64_t dice = hash_bytes(data, size);
    char path[sizeof directory + 40];
    struct progress progress = {0};
    struct error ignored;

    if (runs_everything || equals(parser, "reply"))
        fuzz_reply(data, size);
    if (!runs_everything && equals(parser, "reply"))
        return 0;
    name_file(&data, &size, path, sizeof path);
    if (runs_everything || equals(parser, "stream"))
        fuzz_stream(data, size, path);
    if (!runs_everything && equals(parser, "stream"))
        return 0;
    write_input(path, data, size);

    bool is_wanted = is_for_parser(path);
    struct load_request request = {(const char *[]){path}, 1, .hints = {"", "", ""}};
    struct run *run = is_wanted ? run_load(&request, &progress, &ignored) : NULL;

    origin_of(&(struct found_file){.path = path, .kind = RANK_EVENTS, .status.st_mode = S_IFREG});
    if (run)
        exercise(run, dice);
    run_free(run);
    unlink(path);
    return is_wanted ? 0 : REJECTED;
}
