#include "analysis/path/speedups.h"

#include <stdlib.h>

#include "base/text.h"

#define WORK_ONLY "work:"

static const char *const target_names[TARGETS] = {
    [TARGET_HOST] = "side:host",         [TARGET_DEVICE] = "side:device",   [TARGET_OVERHEAD] = "part:overhead",
    [TARGET_INPUT] = "part:input",       [TARGET_COMPILE] = "part:compile", [TARGET_COLLECTIVE] = "part:collective",
    [TARGET_TRANSFER] = "part:transfer", [TARGET_SYNC] = "part:sync",       [TARGET_LAUNCH] = "part:launch",
    [TARGET_COMPUTE] = "part:compute",
};

static bool parse_target(struct speedup *speedup, const char *pattern, struct error *err)
{
    for (enum target target = TARGET_HOST; target < TARGETS; target++)
        if (equals(pattern, target_names[target]))
            speedup->target = target;
    if (speedup->target == TARGET_SYNC && !isinf(speedup->factor))
        return error_set(err, ERROR_USAGE, "a wait has no time of its own, so the factor of %s can only be inf",
                         pattern);
    if (speedup->target != TARGET_MATCHES)
        return true;
    if ((starts_with(pattern, "side:") || starts_with(pattern, "part:")) && pattern[strlen("side:")] != ':')
        return error_set(err, ERROR_USAGE,
                         "the sides are host and device; the parts are overhead, input, compile, launch, compute, "
                         "collective, transfer and sync");
    speedup->only_work = starts_with(pattern, WORK_ONLY) && pattern[strlen(WORK_ONLY)] != ':';
    if (!matcher_compile(&speedup->matcher, pattern + (speedup->only_work ? strlen(WORK_ONLY) : 0), err))
        return false;
    speedup->only_work |= speedup->matcher.field != FIELD_NAME;
    return speedup->matcher.field != FIELD_ARGUMENT ||
           error_set(err, ERROR_USAGE, "a speedup cannot go by arguments; try a name, shape: or provenance:");
}

static bool parse_one(struct speedup *speedup, struct slice line, struct error *err)
{
    struct arena scratch = {0};
    char *pattern = arena_text(&scratch, line.start, line.length), *factor = strrchr(pattern, '='), *end = NULL;
    bool ok = factor && factor > pattern;

    if (ok) {
        *factor++ = '\0';
        speedup->text = (struct slice){line.start, strlen(pattern)};
        speedup->factor = strtod(factor, &end);
    }
    if (!ok || end == factor || *end || !(speedup->factor > 0))
        ok = error_set(err, ERROR_USAGE, "\"%.*s\" is not REGEX=FACTOR, with a factor above 0 such as 2, 0.5 or inf",
                       (int)MIN(line.length, 100), line.start);
    ok = ok && parse_target(speedup, pattern, err);
    arena_free(&scratch);
    return ok;
}

bool speedups_parse(struct speedups *speedups, const char *lines, struct error *err)
{
    *speedups = (struct speedups){.count = 0};
    while (*lines) {
        struct slice line = {lines, strcspn(lines, "\n")};

        if (speedups->count == MOST_SPEEDUPS)
            return error_set(err, ERROR_USAGE, "there may be %d at most", MOST_SPEEDUPS);
        if (!parse_one(&speedups->all[speedups->count++], line, err))
            return false;
        lines += line.length + (lines[line.length] != '\0');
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
    return ok;
}

static bool matches_label(struct speedup *speedup, const struct doing *doing)
{
    if (!(doing->traits & TRAIT_WORK))
        return !speedup->only_work && matcher_name(&speedup->matcher, doing->label->name);
    return matcher_kernel(&speedup->matcher, doing->label->name, doing->op);
}

/* A label is met under many callers, so the answers are kept. */
static bool matches(struct speedup *speedup, const struct doing *doing, struct idmap *answers)
{
    uint64_t key = hash_mix((uintptr_t)doing->label, (uintptr_t)doing->op + (doing->traits & TRAIT_WORK));

    if (doing->label && idmap_get(answers, key) == NONE)
        idmap_put(answers, key, matches_label(speedup, doing));
    return doing->label && idmap_get(answers, key);
}

static bool is_target(enum target target, const struct doing *doing)
{
    switch (target) {
    case TARGET_HOST:
        return doing->traits & TRAIT_ON_HOST;
    case TARGET_DEVICE:
        return doing->traits & TRAIT_WORK;
    case TARGET_OVERHEAD:
        return (doing->traits & (TRAIT_ON_HOST | TRAIT_INPUT | TRAIT_COMPILE)) == TRAIT_ON_HOST;
    case TARGET_INPUT:
        return doing->traits & TRAIT_INPUT;
    case TARGET_COMPILE:
        return doing->traits & TRAIT_COMPILE;
    case TARGET_LAUNCH:
        return doing->kind == PATH_LAUNCH;
    case TARGET_COMPUTE:
        return doing->kind == PATH_COMPUTE;
    case TARGET_COLLECTIVE:
        return doing->kind == PATH_COLLECTIVE;
    case TARGET_TRANSFER:
        return doing->kind == PATH_TRANSFER;
    default:
        return false;
    }
}

/* A call that matches is faster with all that is inside it. What nothing explains is not known to be the host's own
 * work, so it shrinks only with a call around it. */
static void apply(struct speedup *speedup, const struct graph *graph, struct scale *scales)
{
    bool *is_faster = xcalloc(graph->doings.count, sizeof *is_faster);
    bool is_side =
        speedup->target == TARGET_HOST || speedup->target == TARGET_OVERHEAD || speedup->target == TARGET_LAUNCH;
    struct idmap answers = {0};

    for (size_t i = 0; i < graph->doings.count; i++) {
        const struct doing *doing = &graph->doings.items[i];

        is_faster[i] = speedup->target != TARGET_MATCHES
                           ? is_target(speedup->target, doing)
                           : (doing->outer != NONE && is_faster[doing->outer]) || matches(speedup, doing, &answers);
        if (is_faster[i]) {
            scales[i].own /= speedup->factor;
            scales[i].unexplained /= is_side ? 1 : speedup->factor;
            speedup->has_matched = true;
        }
    }
    for (size_t i = 0; speedup->target == TARGET_SYNC && i < graph->edges.count; i++)
        speedup->has_matched |= (graph->edges.items[i].flags & EDGE_SYNC) != 0;
    idmap_free(&answers);
    free(is_faster);
}

struct scale *speedups_scales(struct speedups *speedups, const struct graph *graph)
{
    struct scale *scales = xcalloc(graph->doings.count, sizeof *scales);

    for (size_t i = 0; i < graph->doings.count; i++)
        scales[i] = (struct scale){1, 1};
    for (size_t i = 0; i < speedups->count; i++)
        apply(&speedups->all[i], graph, scales);
    return scales;
}

bool speedups_drop_syncs(const struct speedups *speedups)
{
    for (size_t i = 0; i < speedups->count; i++)
        if (speedups->all[i].target == TARGET_SYNC)
            return true;
    return false;
}
