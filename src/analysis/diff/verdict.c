#include "analysis/diff/verdict.h"

#include <math.h>

#include "base/text.h"
#include "base/units.h"

#define LARGEST_SAMENESS 0.5
#define LARGEST_SAMENESS_OF_STEPS 0.1
#define FALSE_ALARMS_A_DIFF 0.001

/* Student's t, by the usual approximation from the normal tail. */
double critical_value(double figures, double freedom)
{
    return freedom > 0 ? sqrt(freedom * expm1(2 * log(figures / FALSE_ALARMS_A_DIFF) / (freedom + 0.5))) : NAN;
}

const char *verdict_on(int64_t before_ps, int64_t after_ps, double noise_ps, double floor_ps)
{
    double size_ps = fabs((double)after_ps - (double)before_ps), whole_ps = fabs((double)before_ps);

    if (size_ps <= fmax(floor_ps, SMALLEST_CHANGE * whole_ps))
        return "same";
    if (size_ps > noise_ps)
        return after_ps > before_ps ? "slower" : "faster";
    return isnan(noise_ps) || size_ps > LARGEST_SAMENESS * whole_ps ? "unsure" : "same";
}

const char *verdict_on_steps(int64_t before_ps, int64_t after_ps, double noise_ps)
{
    const char *verdict = verdict_on(before_ps, after_ps, noise_ps, 0);
    bool is_large = fabs((double)after_ps - (double)before_ps) > LARGEST_SAMENESS_OF_STEPS * (double)before_ps;

    return is_large && equals(verdict, "same") ? "unsure" : verdict;
}

const char *change_text(int64_t before_ps, int64_t after_ps, const char *verdict, struct arena *arena)
{
    double share = ratio((double)after_ps - (double)before_ps, (double)before_ps);
    const char *text =
        arena_printf(arena, "%s %s %s, %s", format_time(before_ps).text, glyph("→", "->"), format_time(after_ps).text,
                     isnan(share) ? "from nothing" : arena_printf(arena, "%+.1f%%", 100 * share));

    if (!verdict)
        return text;
    return arena_printf(arena, "%s (%s)", text,
                        equals(verdict, "same")     ? "within the noise"
                        : equals(verdict, "unsure") ? "the steps are too few or too uneven to be sure"
                                                    : verdict);
}
