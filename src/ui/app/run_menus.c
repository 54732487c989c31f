/* Choosing another run: to open, or to compare with. */
#include <errno.h>
#include <sys/stat.h>
#include <time.h>

#include "ui/app/app.h"

enum { BY_PATH = -1, WITH_NONE = -2 };

static const char *kept_path(struct reload *reload, const char *path)
{
    /* So it is no option, nor standard input. */
    return arena_printf(&reload->arena, "%s%s", *path == '-' ? "./" : "", path);
}

static void choose_run(struct app *app, int64_t index, const char *name)
{
    struct reload *reload = &app->reload;

    if (reload->state != RELOAD_LOADING)
        reload_to_run(app, kept_path(reload, reload->listed->all.items[index].path), reload->baseline);
}

static bool on_path(struct app *app, enum prompt_event event, const char *text, struct error *err)
{
    struct stat status;

    if (event != PROMPT_ACCEPTED || !*text)
        return true;

    const char *path = kept_path(&app->reload, path_from_home(text, &app->reload.arena));

    if (stat(path, &status) != 0)
        return error_set(err, ERROR_IO, "%s", strerror(errno));
    reload_baseline(app, path);
    return true;
}

static void choose_baseline(struct app *app, int64_t index, const char *name)
{
    struct reload *reload = &app->reload;

    if (index == BY_PATH)
        prompt_open_path(&app->prompt, "Compare with the earlier run at: ", on_path);
    else
        reload_baseline(app, index == WITH_NONE ? NULL : kept_path(reload, reload->listed->all.items[index].path));
}

/* The length of the directories with which all the paths start. */
static size_t common_length(const struct run_list *runs)
{
    const char *first = runs->all.items->path;
    size_t common = (size_t)(base_name(first) - first);

    for (size_t i = 0; i < runs->all.count; i++)
        while (common && (strncmp(first, runs->all.items[i].path, common) != 0 || first[common - 1] != '/'))
            common--;
    return common;
}

/* The part of a path that tells its run apart, less the directories that TensorBoard always has. */
static const char *run_label(const char *path, size_t common, struct arena *arena)
{
    const char *plugin = strstr(path, "plugins/profile/");

    if (plugin && plugin >= path + common)
        return arena_printf(arena, "%.*s%s", (int)(plugin - path - (ptrdiff_t)common), path + common,
                            plugin + strlen("plugins/profile/"));
    return path[common] ? path + common : path;
}

static void add_run(struct app *app, const struct run_list *runs, size_t index, size_t common, bool is_current)
{
    const struct run_entry *run = &runs->all.items[index];
    struct arena scratch = {0};
    struct tm local;
    char saved[32] = "";

    if (localtime_r(&(time_t){run->modified}, &local))
        strftime(saved, sizeof saved, "%Y-%m-%d %H:%M", &local);
    menu_add(&app->overlay, run_label(run->path, common, &scratch),
             arena_printf(&scratch, "%s %4zu host%s %9s", saved, run->hosts, run->hosts == 1 ? " " : "s",
                          format_bytes(run->bytes).text),
             (int64_t)index, is_current);
    arena_free(&scratch);
}

static bool is_on_show(const struct app *app, const struct run_entry *run)
{
    return equals(run->path, app->run->name);
}

void runs_offer(struct app *app, const struct run_list *runs)
{
    if (!runs->all.count) {
        app_say(app, "There are no runs to pick from");
        return;
    }

    size_t common = common_length(runs);

    menu_open(&app->overlay, "Runs, newest first", choose_run);
    for (size_t i = 0; i < runs->all.count; i++)
        add_run(app, runs, i, common, is_on_show(app, &runs->all.items[i]));
}

/* It starts on the run just before the one on show. */
void baselines_offer(struct app *app, const struct run_list *runs)
{
    size_t common = runs->all.count ? common_length(runs) : 0;

    menu_open(&app->overlay, "Compare with an earlier run", choose_baseline);
    for (size_t i = 0; i < runs->all.count; i++)
        if (!is_on_show(app, &runs->all.items[i]) && runs->all.count > 1)
            add_run(app, runs, i, common, i && is_on_show(app, &runs->all.items[i - 1]));
    menu_add(&app->overlay, "a path", "of a profile, a summary or a snapshot; Tab completes", BY_PATH, false);
    if (app->reload.baseline && !app->reload.request->is_diff)
        menu_add(&app->overlay, "none", "end the comparison", WITH_NONE, false);
    menu_settle(app, &app->overlay);
}
