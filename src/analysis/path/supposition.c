#include "analysis/path/supposition.h"

#include "base/builder.h"

const char *notes_joined(const char *first, const char *second, struct arena *arena)
{
    if (!first || !second)
        return first ? first : second;
    return arena_printf(arena, "%s; %s", first, second);
}

struct supposition suppose(const struct step_graph *steps, const char *lines, struct arena *arena)
{
    struct builder change = {0}, unmatched = {0};
    struct speedups speedups;
    struct error err;
    bool is_parsed = speedups_parse(&speedups, lines, &err);
    struct supposition out = {.replay = replay_run(steps, is_parsed && speedups.count ? &speedups : NULL)};

    for (size_t i = 0; is_parsed && i < speedups.count; i++) {
        const struct speedup *speedup = &speedups.all[i];

        builder_printf(&change, "%s%s", i ? " and " : "", speedup_in_words(speedup, arena));
        if (!speedup->has_matched && steps->steps.count)
            builder_printf(&unmatched, "%s\"%s\"", unmatched.text.count ? " or " : "nothing in these steps matches ",
                           speedup->text);
    }
    out.change = builder_finish(&change, arena);
    out.warning = builder_finish(&unmatched, arena);
    out.is_sound = speedups_close(&speedups, &err) && is_parsed;
    if (!out.is_sound)
        out.warning = arena_printf(arena, "--speedup: %s", err.message);
    else if (!*out.warning)
        out.warning = NULL;
    return out;
}
