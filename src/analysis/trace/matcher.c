#include "analysis/trace/matcher.h"

#include "analysis/cost/op_facts.h"
#include "base/builder.h"
#include "base/text.h"
#include "names/classes.h"
#include "names/short_names.h"

/* A shape as it stands on the screen is full of brackets. A backslash shows that the user means a pattern. */
static bool compile_shape(struct filter *filter, const char *pattern, struct error *err)
{
    struct builder escaped = {0};
    struct arena scratch = {0};
    bool as_shown = strchr(pattern, '[') && !strchr(pattern, '\\');

    for (const char *at = pattern; *at; at++)
        builder_printf(&escaped, as_shown && strchr("[]{}()", *at) ? "\\%c" : "%c", *at);
    bool ok = filter_compile(filter, builder_finish(&escaped, &scratch), err);
    arena_free(&scratch);
    return ok;
}

bool matcher_compile(struct matcher *matcher, const char *pattern, struct error *err)
{
    static const char *const prefixes[FIELD_COUNT] = {
        "name:", "shape:", "category:", "provenance:", "source:", "class:", "arg:"};

    for (size_t field = 0; field < FIELD_COUNT; field++) {
        /* Two colons are a C++ name. */
        if (starts_with(pattern, prefixes[field]) && pattern[strlen(prefixes[field])] != ':') {
            matcher->field = (enum field)field;
            return (field == FIELD_SHAPE ? compile_shape : filter_compile)(&matcher->filter,
                                                                           pattern + strlen(prefixes[field]), err);
        }
    }
    matcher->field = FIELD_NAME;
    return filter_compile(&matcher->filter, pattern, err);
}

/* People search for what they see. */
bool matcher_name(struct matcher *matcher, const char *name)
{
    if (filter_matches(&matcher->filter, name))
        return true;

    struct arena scratch = {0};
    const char *shown = op_short_name(name, &scratch);
    bool matches = shown != name && filter_matches(&matcher->filter, shown);

    arena_free(&scratch);
    return matches;
}

bool matcher_op(struct matcher *matcher, const struct op *op)
{
    const char *const fields[FIELD_COUNT] = {
        op->name, op->shape, op->category, op->provenance, op->source, class_names[op->op_class], NULL};

    return matcher->field == FIELD_NAME ? matcher_name(matcher, op->name)
                                        : filter_matches(&matcher->filter, fields[matcher->field]);
}

bool matcher_kernel(struct matcher *matcher, const char *name, const struct op *op)
{
    if (matcher->field == FIELD_CLASS)
        return filter_matches(&matcher->filter, class_names[class_of_kernel(name, op)]);
    /* A kernel goes by its op's name too, so that one pattern means the same work in every pane. */
    return (matcher->field == FIELD_NAME && matcher_name(matcher, name)) || (op && matcher_op(matcher, op));
}

static bool label_matches(struct matcher *matcher, const struct host *host, const struct label *label,
                          bool is_on_stream)
{
    if (matcher->field == FIELD_ARGUMENT || !filter_is_set(&matcher->filter))
        return true;
    if (label->op == NONE || (matcher->field == FIELD_NAME && (label->flags & LABEL_MERGED)))
        return matcher->field == FIELD_NAME && matcher_name(matcher, label->name);
    if (matcher->field == FIELD_CLASS && !is_on_stream)
        return matcher_op(matcher, &host_ops(host)[label->op]);
    return matcher_kernel(matcher, label->name, &host_ops(host)[label->op]);
}

void sieve_set(struct sieve *sieve, const struct host *host, const struct track *track, struct matcher *matcher,
               struct filter *programs, struct arena *arena)
{
    bool by_pattern = filter_is_set(&matcher->filter), by_program = programs && filter_is_set(programs);
    /* A kernel has a class of its own. */
    bool is_on_stream = matcher->field == FIELD_CLASS && track->role == TRACK_STREAM;

    if (sieve->labels == track->labels && sieve->is_on_stream == is_on_stream)
        return;
    *sieve = (struct sieve){host, track->labels, NULL,
                            by_pattern && matcher->field == FIELD_ARGUMENT ? &matcher->filter : NULL, is_on_stream};
    if (!by_pattern && !by_program)
        return;
    bool *passes = arena_new(arena, bool, track->label_count);
    for (size_t i = 0; i < track->label_count; i++) {
        const struct label *label = &track->labels[i];
        const char *program = label->op != NONE ? host->ops.items[label->op].program : label->name;

        passes[i] =
            (!by_program || filter_matches(programs, program)) && label_matches(matcher, host, label, is_on_stream);
    }
    sieve->label_passes = memchr(passes, false, track->label_count) ? passes : NULL;
}

bool sieve_passes_arguments(const struct sieve *sieve, const struct track *track, struct event_ref ref)
{
    struct arguments arguments;
    bool found = false;

    host_event_arguments(sieve->host, track, ref, &arguments);
    for (size_t i = 0; i < arguments.list.count && !found; i++) {
        const struct argument *argument = &arguments.list.items[i];

        found =
            filter_matches(sieve->arguments, arena_printf(&arguments.arena, "%s=%s", argument->name, argument->value));
    }
    arguments_free(&arguments);
    return found;
}
