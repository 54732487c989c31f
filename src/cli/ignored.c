#include "cli/ignored.h"

#include "cli/tell.h"
#include "report/reports.h"

static void warn_of_choices(const struct options *options, struct request *request, const char *subject, unsigned obeys)
{
    const struct query *query = &request->query;
    const struct scope *scope = &query->scope;
    enum field field = request->filter.field;
    bool groups_memory = query->grouping >= OP_GROUPINGS;
    /* clang-format off */
    const struct {
        enum choice choice;
        bool is_made;
        const char *option;
    } choices[] = {
        {BY_RANGE,             scope->range.from_ps != ALL_TIME.from_ps,   "--from"},
        {BY_RANGE,             scope->range.until_ps != ALL_TIME.until_ps, "--until"},
        {BY_STEP,              scope->step != UNKNOWN,                     "--step"},
        {BY_HOST,              *scope->host,                               "--host"},
        {BY_DEVICE,            *scope->device,                             "--device"},
        {BY_PROGRAM,           *scope->program,                            "--program"},
        {BY_NAME,              *scope->filter,                             "--filter"},
        {field == FIELD_SHAPE ? BY_SHAPE : BY_FIELD, field != FIELD_NAME,  "the field in --filter, and matches names"},
        {BY_ALLOCATOR,         *query->allocator,                          "--allocator"},
        {BY_MEMORY_SPACE,      query->memory_space != 0,                   "--memory-space"},
        {AT_POSITION,          query->position != UNKNOWN,                 "--at"},
        {WITH_PEAKS,           scope->peak_flops > 0,                      "--peak-flops"},
        {WITH_PEAKS,           scope->peak_bandwidth > 0,                  "--peak-bandwidth"},
        {WITH_GROUPING,        query->grouping && !groups_memory,          "--group-by"},
        {WITH_MEMORY_GROUPING, groups_memory,                              "--group-by"},
        {WITH_IDLE,            query->with_idle,                           "--with-idle"},
        {WITH_TYPES,           query->by_type,                             "--by-type"},
        {WITH_PATH,            query->with_path,                           "--with-path"},
        {WITH_SPEEDUPS,        *query->speedups,                           "--speedup"},
        {WITH_INPUT_PATTERN,   *options->hints.input,                      "--input-pattern"},
        {WITH_COMPILE_PATTERN, *options->hints.compile,                    "--compile-pattern"},
    };
    /* clang-format on */

    for (size_t i = 0; i < COUNT(choices); i++)
        if (choices[i].is_made && !(obeys & choices[i].choice))
            tell("warning: ", arena_printf(request->arena, "%s ignores %s", subject, choices[i].option));
}

static void warn_of_viewer_options(const struct options *options, struct arena *arena)
{
    bool picks_report =
        options->is_diff && options->command == COMMAND_BROWSE && options->pane && report_find(options->pane);
    const char *const given[] = {
        options->pane && !picks_report ? "--pane" : NULL,
        range_length(options->zoom) ? "--zoom" : NULL,
        options->select ? "--select" : NULL,
        options->flame ? "--flame" : NULL,
        options->prefixes.count ? "--source-prefix" : NULL,
    };

    for (size_t i = 0; i < COUNT(given); i++)
        if (given[i])
            tell("warning: ", arena_printf(arena, "%s is for the viewer, and is ignored here", given[i]));
}

/* A host that was reduced to a summary as it was read had the patterns applied then, and carries none. */
static void warn_of_stored_results(struct request *request, const struct run *run, unsigned obeys)
{
    size_t lack_steps = 0, lack_input = 0, lack_compile = 0, lack_clock = 0;

    for (size_t i = 0; i < run->hosts.count; i++) {
        const struct host *host = run->hosts.items[i];

        if (!request_has_host(request, host))
            continue;
        lack_steps += (host_is_summary(host) || host->stored.hardware) && *host->hints.step;
        lack_input += (host_is_summary(host) || host->stored.hardware) && *host->hints.input;
        lack_compile += (host_is_summary(host) || host->stored.hardware) && *host->hints.compile;
        lack_clock += host->stored.hardware || !host->tracks.count;
    }

    const char *const patterns[] = {lack_steps ? "--step-pattern" : NULL,
                                    lack_input && (obeys & WITH_INPUT_PATTERN) ? "--input-pattern" : NULL,
                                    lack_compile && (obeys & WITH_COMPILE_PATTERN) ? "--compile-pattern" : NULL};

    for (size_t i = 0; i < COUNT(patterns); i++)
        if (patterns[i])
            tell("warning: ", arena_printf(request->arena,
                                           "%s cannot apply to summaries or saved results, which have no events; give "
                                           "it when you export a summary",
                                           patterns[i]));
    if (lack_clock && (obeys & BY_RANGE) && scope_has_range(&request->query.scope))
        tell("warning: ", "--from and --until cannot apply to saved results or HLO dumps, which have no events");
    if (!range_length(run->span) && (obeys & BY_PROGRAM) && *request->query.scope.device)
        tell("warning: ", "--device cannot select programs here, since no event says where they ran");
}

void warn_of_ignored(const struct options *options, struct request *request, const char *name, const char *noun,
                     unsigned obeys)
{
    warn_of_choices(options, request, arena_printf(request->arena, "the %s %s", name, noun), obeys);
    warn_of_viewer_options(options, request->arena);
    for (const struct run *run = request->run; run; run = run->baseline)
        warn_of_stored_results(request, run, obeys);
}
