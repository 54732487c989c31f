#include "load/hlo/dump_files.h"

#include <unistd.h>

#include "base/source.h"
#include "base/text.h"

enum { PLAN_PARTS = 3 };
static const char *const siblings[] = {"-buffer-assignment", "-buffer-assignment-values", "-live-range",
                                       "-memory-usage-report"};

enum dump_stage dump_stage_of(const char *path)
{
    const char *name = base_name(path);

    if (strstr(name, "after_optimizations.hlo.pb"))
        return DUMP_FINAL_PROTO;
    if (strstr(name, "after_optimizations.txt"))
        return DUMP_FINAL_TEXT;
    if (strstr(name, ".before_optimizations.hlo.pb"))
        return DUMP_FIRST_PROTO;
    return strstr(name, ".before_optimizations.txt") ? DUMP_FIRST_TEXT : DUMP_OF_A_PASS;
}

/* Processes that dump into one directory number their modules alike, so the name counts too. */
size_t dump_module_length(const char *path)
{
    const char *number = strstr(base_name(path), "module_"), *name = number ? strchr(number, '.') : NULL;

    return name ? (size_t)(strchrnul(name + 1, '.') - path) : 0;
}

/* A suffix of compression may follow. */
static const char *extension_of(const char *path)
{
    size_t length = length_less_compression(path), own = strlen(".txt");

    return length >= own && starts_with(path + length - own, ".txt") ? path + length - own : NULL;
}

const char *dump_plan_part(const char *module_path, size_t which, struct arena *arena)
{
    const char *extension = extension_of(module_path);

    return extension && which < PLAN_PARTS ? arena_printf(arena, "%.*s%s%s", (int)(extension - module_path),
                                                          module_path, siblings[which], extension)
                                           : NULL;
}

const char *dump_module_text(const char *path, struct arena *arena)
{
    const char *extension = extension_of(path);
    const char *stem = extension ? arena_text(arena, path, (size_t)(extension - path)) : "";

    for (size_t i = 0; i < COUNT(siblings); i++) {
        if (ends_with(stem, siblings[i])) {
            const char *text =
                arena_printf(arena, "%.*s%s", (int)(strlen(stem) - strlen(siblings[i])), stem, extension);

            return access(text, F_OK) == 0 ? text : path;
        }
    }
    return path;
}
