/* People number their ranges: "step 7", "layer 3", "request 81234". The first marks a step and the second is a scope.
 * A range that only counts is no scope, or every run of a kernel would be an op of its own. */
#include <stdlib.h>

#include "base/filter.h"
#include "load/nsys/nsys.h"
#include "names/fits.h"
#include "names/serving.h"

/* No model has more layers. */
enum { MOST_NUMBERED_SCOPES = 256 };

/* The names that differ only in their digits. */
struct family {
    size_t names, ranges;
    int64_t total_ps;
    bool marks_steps, is_no_scope;
};

struct families {
    struct intern words; /* in step with all */
    VEC(struct family) all;
    uint32_t *by_name; /* 1 + the index */
    struct filter step_pattern;
};

/* A bare "step" is often the optimizer's. */
static bool names_steps(const char *words, bool is_numbered)
{
    return name_fits(words, "(?i)trainstep|trainingstep|iteration") ||
           (is_numbered && name_fits(words, "(?i)step|iter|batch|globalstep|trainiter|trainiteration|trainbatch"));
}

static uint32_t find_family(struct families *families, const char *name)
{
    struct builder words = {0};
    struct serving_step served;
    bool is_numbered = strpbrk(name, "0123456789");

    for (const char *at = name; *at; at++)
        if (!strchr("0123456789 _-#:=/", *at))
            vec_push(&words.text, *at);
    vec_push(&words.text, '\0');
    vec_push(&words.text, (char)is_numbered);

    uint32_t index = intern_add(&families->words, words.text.items, words.text.count);

    if (index == families->all.count)
        vec_push(&families->all, (struct family){.marks_steps = names_steps(words.text.items, is_numbered)});

    struct family *family = &families->all.items[index];

    family->is_no_scope |= ++family->names > MOST_NUMBERED_SCOPES || (family->marks_steps && is_numbered) ||
                           serving_step_parse(name, &served) ||
                           (filter_is_set(&families->step_pattern) && filter_matches(&families->step_pattern, name));
    free(words.text.items);
    return index;
}

/* Returns whether PyTorch marks the steps itself. */
static bool survey(struct families *families, const struct trace *trace)
{
    bool has_markers = false;

    for (size_t place = 0; place < trace->span_count; place++) {
        const struct record *record = &trace->records.all.items[trace->order[place]];

        if (record->category != CATEGORY_ANNOTATION)
            continue;
        if (starts_with(trace_text(trace, record->name), "ProfilerStep#")) {
            has_markers = true;
            continue;
        }
        if (!families->by_name[record->name])
            families->by_name[record->name] = 1 + find_family(families, trace_text(trace, record->name));

        struct family *family = &families->all.items[families->by_name[record->name] - 1];

        family->ranges += record->duration_ps > 0;
        family->total_ps = add_capped(family->total_ps, record->duration_ps);
    }
    return has_markers;
}

/* Of steps with batches inside, the steps. NULL if there is none. */
static const struct family *choose_steps(const struct families *families)
{
    const struct family *chosen = NULL;

    for (size_t i = 0; i < families->all.count; i++) {
        const struct family *family = &families->all.items[i];

        if (family->marks_steps && family->ranges && (!chosen || family->total_ps > chosen->total_ps))
            chosen = family;
    }
    return chosen;
}

/* Their own numbers will do if they count up. Threads that each drive a GPU may have the same at the same time. */
static void number_steps(struct trace *trace, uint32_t *steps, size_t count)
{
    struct record *records = trace->records.all.items;
    bool counts_up = true;

    sort_with(steps, count, sizeof *steps, records_by_start, records);
    for (size_t i = 0; i < count; i++) {
        struct record *step = &records[steps[i]];
        const struct record *before = i ? &records[steps[i - 1]] : NULL;
        const char *name = trace_text(trace, step->name), *digits = strpbrk(name, "0123456789");

        step->link = digits ? MIN(strtoull(digits, NULL, 10), INT32_MAX) + 1 : 0;
        counts_up &=
            step->link && step->link <= INT32_MAX &&
            (!before || step->link > before->link || (step->link == before->link && step->thread != before->thread));
    }
    for (size_t i = 0; !counts_up && i < count; i++) {
        const struct record *before = i ? &records[steps[i - 1]] : NULL;

        records[steps[i]].link = !before ? 1 : before->link + (records[steps[i]].start >= record_span(before).until_ps);
    }
}

void nvtx_find_steps(struct trace *trace)
{
    struct families families = {.by_name = xcalloc(trace->records.texts.all.count, sizeof *families.by_name)};
    struct error checked_at_the_start;
    VEC(uint32_t) steps = {0};

    filter_compile(&families.step_pattern, trace->host->hints.step, &checked_at_the_start);

    const struct family *chosen = survey(&families, trace) ? NULL : choose_steps(&families);

    for (size_t place = 0; place < trace->span_count; place++) {
        struct record *record = &trace->records.all.items[trace->order[place]];

        if (record->category != CATEGORY_ANNOTATION || !families.by_name[record->name])
            continue;

        const struct family *family = &families.all.items[families.by_name[record->name] - 1];

        if (chosen && family == chosen && record->duration_ps) {
            record->category = CATEGORY_STEP;
            vec_push(&steps, trace->order[place]);
        } else if (family->is_no_scope) {
            record->category = CATEGORY_OTHER;
        }
    }
    number_steps(trace, steps.items, steps.count);
    filter_free(&families.step_pattern);
    intern_free(&families.words);
    free(families.all.items);
    free(families.by_name);
    free(steps.items);
}
