#include "model/chips.h"

#include <ctype.h>

#include "base/alloc.h"

/* "A10" is not in "A100", nor "B200" in "GB200". */
static bool has_words(const char *name, const char *words)
{
    for (const char *at = name; (at = strcasestr(at, words)); at++)
        if ((at == name || !isalnum((unsigned char)at[-1])) && !isalnum((unsigned char)at[strlen(words)]))
            return true;
    return false;
}

static bool is_near(double stated, double nominal, double tolerance)
{
    return fabs(stated - nominal) <= tolerance * nominal;
}

/* These words make another product of a chip, with other rates. */
static bool is_named(const struct chip *chip, const char *name)
{
    static const char *const variants[] = {"NVL", "PCIe", "MIG", "Laptop", "D"};

    for (size_t i = 0; i < COUNT(variants); i++)
        if (has_words(name, variants[i]) && !has_words(chip->name_match, variants[i]))
            return false;
    return has_words(name, chip->name_match);
}

static bool is_built_like(const struct chip *chip, const struct chip_facts *facts)
{
    return chip->cores && facts->cores && facts->major == chip->major && facts->minor == chip->minor &&
           is_near((double)facts->memory_bytes, chip->memory_gib * 0x1p30, 0.1) &&
           (!chip->clock_mhz || is_near((double)facts->clock_khz, chip->clock_mhz * 1e3, 0.02));
}

const struct chip *chip_identify(const struct chip_facts *facts)
{
    /* AMD's tracer gives an architecture for a name. */
    bool has_name = *facts->name && strncmp(facts->name, "gfx", 3) != 0;
    const struct chip *found = NULL;

    for (const struct chip *chip = chip_table; chip < chip_table + chip_count; chip++) {
        /* A part of a GPU (MIG, or an AMD partition) has its name and fewer cores. */
        if ((facts->cores && chip->cores && facts->cores != chip->cores) ||
            !(has_name ? is_named(chip, facts->name) : is_built_like(chip, facts)))
            continue;
        if (found && !has_name)
            return NULL;
        if (!found || strlen(chip->name_match) > strlen(found->name_match))
            found = chip;
    }
    return found;
}
