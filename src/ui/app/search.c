/* The search and filter prompts. Both act as the user types; a bad pattern leaves the last good one in force. */
#include "ui/app/app.h"

void search_set(struct app *app, const struct search *search)
{
    struct error ignored;

    filter_free(&app->matcher.filter);
    app->search = *search;
    app->search_serial++;
    matcher_compile(&app->matcher, search->pattern, &ignored);
}

static bool is_valid(const char *pattern, struct error *err)
{
    struct matcher matcher;
    bool valid = matcher_compile(&matcher, pattern, err);

    filter_free(&matcher.filter);
    return valid;
}

static bool on_search(struct app *app, enum prompt_event event, const char *text, struct error *err)
{
    struct search search = {0};

    if (event != PROMPT_CANCELLED && !is_valid(text, err))
        return false;
    if (event == PROMPT_CANCELLED || !*text) {
        visit_return(app, &app->before_prompt);
        app->search_move = event == PROMPT_ACCEPTED ? SEARCH_NEXT : SEARCH_STAY;
    } else if (!equals(text, app->search.pattern) || app->search.ops_only) {
        visit_return(app, &app->before_prompt);
        pattern_set(search.pattern, text);
        search_set(app, &search);
        app->search_move = SEARCH_HERE;
    }
    return true;
}

static bool on_filter(struct app *app, enum prompt_event event, const char *text, struct error *err)
{
    if (event != PROMPT_CANCELLED && !is_valid(text, err))
        return false;
    /* The patterns on the way to this one should not have moved the selection. */
    visit_return(app, &app->before_prompt);
    return event == PROMPT_CANCELLED || pattern_set(app->query.scope.filter, text);
}

void search_open(struct app *app, void *self, int argument)
{
    app->before_prompt = visit_now(app);
    prompt_open(&app->prompt, "/", "", on_search);
}

void filter_open(struct app *app, void *self, int argument)
{
    app->before_prompt = visit_now(app);
    prompt_open(&app->prompt, "&", "", on_filter);
}

void search_step(struct app *app, void *self, int move)
{
    if (filter_is_set(&app->matcher.filter))
        app->search_move = (enum search_move)move;
    else
        app_say(app, "Nothing to look for yet: / starts a search");
}
