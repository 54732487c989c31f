#include "model/results.h"

#include <inttypes.h>

struct step *steps_add(struct steps *steps, const char *title, int64_t number, struct arena *arena)
{
    struct step step = {.name = arena_printf(arena, "%s %" PRId64, title, number),
                        .title = title,
                        .programs = "",
                        .number = number,
                        .marker = NO_TIME,
                        .cohort = NONE,
                        .on = arena_new(arena, struct step_place, steps->devices.count)};

    for (size_t i = 0; i < steps->devices.count; i++)
        step.on[i] = (struct step_place){NO_TIME, NO_TIME};
    vec_push(&steps->all, step);
    return vec_last(&steps->all);
}
