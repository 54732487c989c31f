#include "analysis/path/speedups.h"

#include <stdlib.h>

#include "base/text.h"
#include "names/short_names.h"

/* clang-format off */
static const struct {
    const char *text, *words, *when_removed;
} targets[TARGETS] = {
    [TARGET_WORK]       = {.text = "work:"},
    [TARGET_OP]         = {.text = "op:"},
    [TARGET_NODE]       = {.text = "node:"},
    [TARGET_HOST]       = {"side:host",       "the host",      "no work on the host"},
    [TARGET_DEVICE]     = {"side:device",     "the device",    "no work on the device"},
    [TARGET_OVERHEAD]   = {"part:overhead",   "host overhead", "no host overhead"},
    [TARGET_INPUT]      = {"part:input",      "input",         "input prefetched"},
    [TARGET_COMPILE]    = {"part:compile",    "compiling",     "no compiling"},
    [TARGET_LAUNCH]     = {"part:launch",     "launches",      "instant launches"},
    [TARGET_COMPUTE]    = {"part:compute",    "compute",       "no compute"},
    [TARGET_COLLECTIVE] = {"part:collective", "collectives",   "collectives hidden"},
    [TARGET_TRANSFER]   = {"part:transfer",   "copies",        "copies hidden"},
    [TARGET_SYNC]       = {"part:sync",       "waits",         "no waits for results"},
};
/* clang-format on */

/* Two colons are a C++ name. */
static bool has_prefix(const char *text, const char *prefix)
{
    return starts_with(text, prefix) && text[strlen(prefix)] != ':';
}

static bool parse_node(struct speedup *speedup, struct error *err)
{
    for (speedup->grouping = 0; speedup->grouping < OP_GROUPINGS; speedup->grouping++) {
        const char *name = grouping_names[speedup->grouping];

        if (starts_with(speedup->subject, name) && speedup->subject[strlen(name)] == '/') {
            speedup->subject += strlen(name) + 1;
            return true;
        }
    }
    return error_set(err, ERROR_USAGE, "a node starts with what the op tree is grouped by, as in node:layer/encoder");
}

static bool parse_target(struct speedup *speedup, struct error *err)
{
    for (enum target target = TARGET_WORK; target < TARGETS; target++)
        if (target < FIRST_FIXED_TARGET ? has_prefix(speedup->text, targets[target].text)
                                        : equals(speedup->text, targets[target].text))
            speedup->target = target;
    speedup->subject = speedup->text + (speedup->target ? strlen(targets[speedup->target].text) : 0);
    if (speedup->target == TARGET_NODE)
        return parse_node(speedup, err);
    if (speedup->target == TARGET_SYNC && !isinf(speedup->factor))
        return error_set(err, ERROR_USAGE, "a wait has no time of its own, so the factor of %s can only be inf",
                         speedup->text);
    if (speedup->target > TARGET_WORK)
        return true;
    if (has_prefix(speedup->text, "side:") || has_prefix(speedup->text, "part:"))
        return error_set(err, ERROR_USAGE,
                         "the sides are host and device; the parts are overhead, input, compile, launch, compute, "
                         "collective, transfer and sync");
    if (!matcher_compile(&speedup->matcher, speedup->subject, err))
        return false;
    speedup->target = speedup->matcher.field == FIELD_NAME ? speedup->target : TARGET_WORK;
    return speedup->matcher.field != FIELD_ARGUMENT ||
           error_set(err, ERROR_USAGE, "a speedup cannot go by arguments; try a name, shape: or provenance:");
}

static bool parse_one(struct speedup *speedup, char *line, struct error *err)
{
    char *sign = strrchr(line, '='), *end = NULL;

    speedup->factor = sign && sign > line ? strtod(sign + 1, &end) : NAN;
    if (!end || !(speedup->factor > 0) || *end)
        return error_set(err, ERROR_USAGE,
                         "\"%.100s\" is not REGEX=FACTOR, with a factor above 0 such as 2, 0.5 or inf", line);
    *sign = '\0';
    speedup->text = line;
    return parse_target(speedup, err);
}

bool speedups_parse(struct speedups *speedups, const char *lines, struct error *err)
{
    *speedups = (struct speedups){.count = 0};
    while (*lines) {
        size_t length = strcspn(lines, "\n");

        if (speedups->count == MOST_SPEEDUPS)
            return error_set(err, ERROR_USAGE, "there may be %d at most", MOST_SPEEDUPS);
        if (!parse_one(&speedups->all[speedups->count++], arena_text(&speedups->arena, lines, length), err))
            return false;
        lines += length + (lines[length] != '\0');
    }
    return true;
}

bool speedups_close(struct speedups *speedups, struct error *err)
{
    bool ok = true;

    for (size_t i = 0; i < speedups->count; i++) {
        ok = ok && filter_check(&speedups->all[i].matcher.filter, err);
        filter_free(&speedups->all[i].matcher.filter);
    }
    arena_free(&speedups->arena);
    return ok;
}

const char *speedup_of_op(const struct op *op, struct arena *arena)
{
    return arena_printf(arena, "%s%s%s%s", targets[TARGET_OP].text, op->program, *op->program ? "/" : "", op->name);
}

const char *speedup_of_name(const char *name, struct arena *arena)
{
    char pattern[PATTERN_SIZE];

    pattern_set_exact(pattern, name);
    return arena_text(arena, pattern, strlen(pattern));
}

static const char *subject_in_words(const struct speedup *speedup, struct arena *arena)
{
    const char *subject = speedup->subject, *program_end = strstr(subject, ")/");
    char plain[PATTERN_SIZE];

    if (speedup->target >= FIRST_FIXED_TARGET)
        return targets[speedup->target].words;
    if (speedup->target > TARGET_WORK)
        return op_short_name(program_end ? program_end + strlen(")/") : subject, arena);
    if (speedup->matcher.field == FIELD_CLASS)
        subject = strchr(subject, ':') + 1;
    if (strlen(subject) < PATTERN_SIZE)
        subject = pattern_plain(subject, plain);
    return op_short_name(arena_text(arena, subject, strlen(subject)), arena);
}

const char *speedup_in_words(const struct speedup *speedup, struct arena *arena)
{
    const char *subject = subject_in_words(speedup, arena);

    if (isinf(speedup->factor))
        return speedup->target >= FIRST_FIXED_TARGET ? targets[speedup->target].when_removed
                                                     : arena_printf(arena, "%s removed", subject);
    if (speedup->factor < 1)
        return arena_printf(arena, "%s %.3gx slower", subject, 1 / speedup->factor);
    return arena_printf(arena, "%s %gx faster", subject, speedup->factor);
}
