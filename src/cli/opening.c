#include "cli/opening.h"

#include "analysis/comms/meetings.h"
#include "cli/demo.h"
#include "export/export_summary.h"
#include "load/load.h"

static struct load_request request_for(const struct options *options)
{
    return (struct load_request){options->paths.items + options->is_diff,
                                 options->paths.count - options->is_diff,
                                 options->run_pattern,
                                 options->hints,
                                 demo_start,
                                 (size_t)((uintptr_t)demo_end - (uintptr_t)demo_start),
                                 .summarise = summary_write};
}

struct run *open_run(const struct options *options, const struct opening *how, struct progress *progress,
                     struct error *err)
{
    struct load_request request = request_for(options);

    request.held = how->held;
    request.earlier = how->earlier;
    request.copies = how->copies;
    request.is_viewed = options->command != COMMAND_REPORT && options->command != COMMAND_EXPORT;
    request.needs = how->aligns || options->is_diff ? NEEDS_ALL : how->needs;
    if (how->path) {
        request.paths = &how->path;
        request.path_count = 1;
        request.run_pattern = NULL;
    }

    struct run *run = run_load(&request, progress, err);

    if (run && how->aligns)
        run_align(run, progress);
    if (!run || !options->is_diff)
        return run;
    request.paths = options->paths.items;
    request.run_pattern = options->run_pattern;
    request.earlier = how->earlier ? how->earlier->baseline : NULL;
    run->baseline = run_load(&request, progress, err);
    if (run->baseline)
        return run;
    run_free(run);
    return NULL;
}

uint64_t survey_options(const struct options *options, struct run_list *runs, struct arena *arena,
                        const struct progress *progress)
{
    struct load_request request = request_for(options);

    return survey_runs(&request, runs, arena, progress);
}
