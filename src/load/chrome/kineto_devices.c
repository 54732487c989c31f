/* Events of categories that we do not know. In a process that is not the host's they may be a device's work, and then
 * the host's operators only launch it, or wait. */
#include <stdlib.h>

#include "load/chrome/kineto.h"

/* What a pid has. */
enum {
    HAS_CALLS = 1,
    HAS_KERNELS = 2,
    HAS_UNKNOWN = 4,
    HAS_UNKNOWN_SPANS = 8,
    HAS_LAUNCHED = 16, /* unknown spans that a correlation or a flow from the host leads to */
};

static bool is_call(const struct record *record)
{
    return record->category == CATEGORY_OPERATOR || record->category == CATEGORY_ANNOTATION ||
           record->category == CATEGORY_RUNTIME;
}

static bool has_flow(const struct trace *trace, uint32_t index, const struct idmap *hops)
{
    for (uint32_t i = idmap_get(&trace->first_flow_end, index); i != NONE; i = trace->flow_ends.items[i].next)
        if (!trace->flow_ends.items[i].produces && idmap_get(hops, trace->flow_ends.items[i].id) != NONE)
            return true;
    return false;
}

static struct idmap hops_from_calls(const struct trace *trace)
{
    struct idmap hops = {0};

    for (uint32_t index = 0; trace->flow_ends.count && index < trace->records.all.count; index++)
        if (is_call(&trace->records.all.items[index]))
            for (uint32_t i = idmap_get(&trace->first_flow_end, index); i != NONE; i = trace->flow_ends.items[i].next)
                if (trace->flow_ends.items[i].produces)
                    idmap_put(&hops, trace->flow_ends.items[i].id, 0);
    return hops;
}

/* By thread, but of its whole process. */
static uint8_t *survey(const struct trace *trace)
{
    size_t texts = trace->records.texts.all.count;
    uint8_t *has = xcalloc(texts, sizeof *has);
    struct idmap hops = hops_from_calls(trace), by_pid = {0};

    for (uint32_t i = 0; i < trace->records.all.count; i++) {
        const struct record *record = &trace->records.all.items[i];

        if (is_call(record))
            has[record->thread] |= HAS_CALLS;
        else if (record->category == CATEGORY_KERNEL || record->category == CATEGORY_MTIA)
            has[record->thread] |= HAS_KERNELS;
        else if (record->category == CATEGORY_OTHER && record->phase == PHASE_SPAN && record->duration_ps)
            has[record->thread] |=
                HAS_UNKNOWN | HAS_UNKNOWN_SPANS | (record->link || has_flow(trace, i, &hops) ? HAS_LAUNCHED : 0);
        else if (record->category == CATEGORY_OTHER)
            has[record->thread] |= HAS_UNKNOWN;
    }
    for (uint32_t thread = 0; thread < texts; thread++) {
        uint64_t pid = has[thread] ? hash_text(trace_text(trace, thread)) : 0;

        if (has[thread])
            idmap_put(&by_pid, pid, has[thread] | (idmap_get(&by_pid, pid) == NONE ? 0 : idmap_get(&by_pid, pid)));
    }
    for (uint32_t thread = 0; thread < texts; thread++)
        has[thread] = has[thread] ? (uint8_t)idmap_get(&by_pid, hash_text(trace_text(trace, thread))) : 0;
    idmap_free(&hops);
    idmap_free(&by_pid);
    return has;
}

/* A label alone shows nothing, since idle GPUs have one too. With only counters, a process is neither the
 * host's nor a device. */
static enum category category_of_unknown(const struct trace *trace, uint32_t thread, unsigned has)
{
    const char *label = has & HAS_UNKNOWN ? trace_process_label(trace, thread) : NULL;

    if (has & HAS_CALLS || (label && equals(label, "CPU")))
        return CATEGORY_OTHER;
    if (has & HAS_KERNELS)
        return CATEGORY_NO_WORK;
    if (!(label && *label) && !(has & HAS_LAUNCHED))
        return CATEGORY_OTHER;
    return has & HAS_UNKNOWN_SPANS ? CATEGORY_FOREIGN : CATEGORY_CAPTURE;
}

const char *kineto_foreign_name(const struct trace *trace, uint32_t thread)
{
    const char *label = trace_process_label(trace, thread), *name = trace_process_name(trace, thread);

    /* PyTorch names a device's process after the program, and numbers the device in the label. */
    if (label && (!name || strpbrk(label, "0123456789")))
        return label;
    return label ? name : arena_printf(&trace->host->arena, "Device %s", trace_text(trace, thread));
}

bool kineto_sort_out_devices(struct trace *trace)
{
    size_t texts = trace->records.texts.all.count;
    uint8_t *has = survey(trace), *categories = xcalloc(texts, sizeof *categories);
    bool has_kernels = false, changes = false;
    uint32_t foreign = NONE;

    for (uint32_t thread = 0; thread < texts; thread++) {
        categories[thread] = (uint8_t)category_of_unknown(trace, thread, has[thread]);
        changes |= has[thread] & HAS_UNKNOWN && categories[thread] != CATEGORY_OTHER;
        has_kernels |= has[thread] & HAS_KERNELS;
        if (foreign == NONE && categories[thread] == CATEGORY_FOREIGN)
            foreign = thread;
    }
    for (size_t i = 0; changes && i < trace->records.all.count; i++)
        if (trace->records.all.items[i].category == CATEGORY_OTHER)
            trace->records.all.items[i].category = categories[trace->records.all.items[i].thread];
    if (foreign != NONE)
        host_diagnose(
            trace->host, SEVERITY_WARNING, "unknown-device", 1,
            arena_printf(&trace->host->arena, "the events of %s are of a kind that xpview does not know, so %s",
                         kineto_foreign_name(trace, foreign),
                         has_kernels ? "they count in no op or step"
                                     : "where a step's time goes is unknown; the timeline and stats have them"));
    free(categories);
    free(has);
    return foreign != NONE && !has_kernels;
}
