#include "cli/viewing.h"

#include <stdlib.h>

#include "base/text.h"
#include "cli/demo.h"
#include "cli/opening.h"
#include "load/load.h"
#include "ui/app/browse.h"
#include "ui/panes/panes.h"

static struct run *load_run(const void *options, const struct opening *how, struct progress *progress,
                            struct error *err)
{
    return open_run(options, how, progress, err);
}

static struct options without_baseline(const struct options *options)
{
    struct options alone = *options;

    alone.paths.items += options->is_diff;
    alone.paths.count -= options->is_diff;
    alone.is_diff = false;
    return alone;
}

static struct run *load_alone(const void *options, const struct opening *how, struct progress *progress,
                              struct error *err)
{
    struct options alone = without_baseline(options);

    return open_run(&alone, how, progress, err);
}

/* Whoever opened one run of a log directory is offered the others too. */
static uint64_t survey(const void *options, struct run_list *runs, struct arena *arena, const struct progress *progress)
{
    struct options around = without_baseline(options);
    const char *path = *around.paths.items, *plugin = strstr(path, "plugins/profile/");

    if (runs && plugin && around.paths.count == 1) {
        path = arena_text(arena, path, (size_t)(plugin - path) + strlen("plugins/profile"));
        around.paths.items = &path;
    }
    return survey_options(&around, runs, arena, progress);
}

bool check_pane(const struct options *options, struct error *err)
{
    return !options->pane || browse_has_pane(options->pane) ||
           error_set(err, ERROR_USAGE, "there is no pane \"%.100s\"; there are timeline and one for each report",
                     options->pane);
}

bool view_run(const struct options *options, const char *warning, struct series *series, struct error *err)
{
    VEC(const char *) arguments = {0};
    const char *const kept[][2] = {{"--run", options->run_pattern},
                                   {"--step-pattern", options->hints.step},
                                   {"--input-pattern", options->hints.input},
                                   {"--compile-pattern", options->hints.compile}};

    for (size_t i = 0; i < COUNT(kept); i++) {
        if (kept[i][1] && *kept[i][1]) {
            vec_push(&arguments, kept[i][0]);
            vec_push(&arguments, kept[i][1]);
        }
    }
    for (size_t i = 0; i < options->allowances.count; i++) {
        vec_push(&arguments, "--allow");
        vec_push(&arguments, options->allowances.items[i]);
    }
    for (size_t i = 0; i < options->paths.count; i++)
        vec_push(&arguments, options->paths.items[i]);
    vec_push(&arguments, NULL);

    struct source_places sources = {options->prefixes.items, options->prefixes.count,
                                    equals(*options->paths.items, DEMO_PATH) ? DEMO_SCRIPT_NAME : NULL, demo_script};
    bool ok = browse(&(struct browse_request){&all_panes,
                                              {load_run, load_alone, survey, options},
                                              options->query,
                                              options->pane      ? options->pane
                                              : options->is_diff ? "diff"
                                              : options->flame   ? "ops"
                                                                 : NULL,
                                              options->sort,
                                              options->select,
                                              options->zoom,
                                              sources,
                                              arguments.items,
                                              options->watches,
                                              options->aligns,
                                              warning,
                                              series,
                                              options->flame,
                                              options->is_diff},
                     err);
    free(arguments.items);
    return ok;
}
