/* One event: from its text to its fields, and from those to a record. */
#include <stdlib.h>

#include "load/chrome/chrome.h"
#include "load/torch/operators.h"

enum { LARGEST_EVENT = 64 << 20 };

static bool parse_arguments(struct json *json, struct chrome_event *event)
{
    struct chrome_argument argument;

    while (json_key(json, &argument.key)) {
        if (!json_next_value(json, &argument.value))
            return false;
        vec_push(&event->arguments, argument);
    }
    return json_take(json, '}');
}

static struct json_value *field_for(struct chrome_event *event, struct slice key)
{
    switch (key.length) {
    case 2:
        return slice_is(key, "ph")   ? &event->phase
               : slice_is(key, "ts") ? &event->start
               : slice_is(key, "id") ? &event->id
               : slice_is(key, "bp") ? &event->binding
                                     : NULL;
    case 3:
        return slice_is(key, "pid")   ? &event->pid
               : slice_is(key, "tid") ? &event->tid
               : slice_is(key, "cat") ? &event->category
               : slice_is(key, "dur") ? &event->duration
               : slice_is(key, "id2") ? &event->id
                                      : NULL;
    default:
        return slice_is(key, "name") ? &event->name : NULL;
    }
}

bool chrome_parse_event(struct json *json, struct chrome_event *event)
{
    struct json_value unwanted = {{"", 0}, false, false};
    struct slice key;

    event->phase = event->name = event->category = event->pid = event->tid = event->id = unwanted;
    event->start = event->duration = event->binding = unwanted;
    event->arguments.count = 0;
    if (!json_take(json, '{'))
        return false;
    while (json_key(json, &key)) {
        struct json_value *field = field_for(event, key);

        if (!(slice_is(key, "args") && json_take(json, '{') ? parse_arguments(json, event)
                                                            : json_next_value(json, field ? field : &unwanted)))
            return false;
    }
    return json_take(json, '}');
}

static const char *kept_text(const struct json_value *value, struct builder *buffer, struct arena *arena)
{
    struct slice text = json_text(value, buffer);
    char *kept = arena_text(arena, text.start, text.length);

    for (size_t i = 0; i < text.length; i++)
        kept[i] = (char)(kept[i] ? kept[i] : '\xff');
    return kept;
}

bool chrome_arguments_at(struct json_window *window, uint64_t offset, size_t read_ahead, struct arguments *out)
{
    struct chrome_event event = {0};
    struct builder buffer = {0};
    struct json json;
    bool found = false;

    for (size_t size = 1; !found && size <= 8 * (size_t)LARGEST_EVENT; size = MAX(8 * size, read_ahead)) {
        if (!json_window_view(window, offset, size, &json))
            break;
        found = chrome_parse_event(&json, &event);
    }
    for (size_t i = 0; found && i < event.arguments.count; i++) {
        const struct chrome_argument *argument = &event.arguments.items[i];

        vec_push(&out->list,
                 (struct argument){kept_text(&(struct json_value){argument->key, true, true}, &buffer, &out->arena),
                                   kept_text(&argument->value, &buffer, &out->arena)});
    }
    free(event.arguments.items);
    free(buffer.text.items);
    return found;
}

static enum category category_of(const struct chrome_event *event)
{
#define NAMED(text, category)                                                                                          \
    {                                                                                                                  \
        {text, sizeof(text) - 1}, category                                                                             \
    }
    static const struct {
        struct slice name;
        enum category category;
    } known[] = {
        NAMED("python_function", CATEGORY_PYTHON),
        NAMED("cpu_op", CATEGORY_OPERATOR),
        NAMED("cuda_runtime", CATEGORY_RUNTIME),
        NAMED("kernel", CATEGORY_KERNEL),
        NAMED("cuda_driver", CATEGORY_RUNTIME),
        NAMED("user_annotation", CATEGORY_ANNOTATION),
        NAMED("gpu_memcpy", CATEGORY_COPY),
        NAMED("gpu_memset", CATEGORY_FILL),
        NAMED("Operator", CATEGORY_OPERATOR),
        NAMED("Runtime", CATEGORY_RUNTIME),
        NAMED("Kernel", CATEGORY_KERNEL),
        NAMED("Memcpy", CATEGORY_COPY),
        NAMED("Memset", CATEGORY_FILL),
        NAMED("gpu_user_annotation", CATEGORY_NO_WORK),
        NAMED("cuda_sync", CATEGORY_NO_WORK),
        NAMED("cuda_profiler_range", CATEGORY_NO_WORK),
        NAMED("mtia_runtime", CATEGORY_RUNTIME),
        NAMED("xpu_runtime", CATEGORY_RUNTIME),
        NAMED("mtia_ccp_events", CATEGORY_MTIA),
        NAMED("Trace", CATEGORY_CAPTURE),
        NAMED("overhead", CATEGORY_CAPTURE),
    };
#undef NAMED
    struct slice name = event->category.text;

    if (slice_is(event->name.text, "[memory]"))
        return CATEGORY_MEMORY;
    for (size_t i = 0; i < COUNT(known); i++)
        if (known[i].name.length == name.length && memcmp(known[i].name.start, name.start, name.length) == 0)
            return known[i].category == CATEGORY_MTIA && slice_is(event->name.text, "event_wait") ? CATEGORY_NO_WORK
                                                                                                  : known[i].category;
    return CATEGORY_OTHER;
}

static void add_ended(struct builder *buffer, struct slice text)
{
    vec_reserve(&buffer->text, text.length + 1);
    memcpy(buffer->text.items + buffer->text.count, text.start, text.length);
    buffer->text.count += text.length;
    buffer->text.items[buffer->text.count++] = '\0';
}

static uint32_t add_text(struct records *records, const struct json_value *value, struct builder *buffer)
{
    struct slice text = json_text(value, buffer);

    return intern_add(&records->texts, text.start, text.length);
}

static uint32_t add_thread(struct records *records, struct slice pid, struct slice tid, struct builder *buffer)
{
    buffer->text.count = 0;
    add_ended(buffer, pid);
    add_ended(buffer, tid);
    return intern_add(&records->texts, buffer->text.items, buffer->text.count);
}

static bool describes_launch(struct slice key)
{
    return slice_is(key, "grid") || slice_is(key, "block") || slice_is(key, "registers per thread") ||
           slice_is(key, "shared memory") || slice_is(key, "est. achieved occupancy %");
}

static bool describes_collective(struct slice key)
{
    return slice_is(key, "Collective name") || slice_is(key, "In msg nelems") || slice_is(key, "Out msg nelems") ||
           slice_is(key, "dtype") || slice_is(key, "Group size") || slice_is(key, "Process Group Name");
}

static bool describes_inputs(struct slice key)
{
    return slice_is(key, "Input Dims") || slice_is(key, "Input type") || slice_is(key, "Concrete Inputs") ||
           slice_is(key, "Input Strides");
}

/* What tells one kernel's or operator's label from another's. Few events differ in it, so it is kept as one text. */
static void take_details(struct records *records, const struct chrome_event *event, struct record *record,
                         struct builder *buffer)
{
    struct slice name = event->name.text;
    bool is_call = record->category <= CATEGORY_ANNOTATION, is_backward = false;
    bool needs_inputs =
        is_call && (torch_has_cost(name) || (name.length > 5 && (memcmp(name.start + 1, "ccl:", 4) == 0 ||
                                                                 memcmp(name.start, "gloo:", 5) == 0)));

    buffer->text.count = 0;
    for (const struct chrome_argument *it = event->arguments.items;
         it && it < event->arguments.items + event->arguments.count; it++) {
        if (is_call ? slice_is(it->key, "Sequence number") : slice_is(it->key, "correlation")) {
            record->link = json_whole(it->value.text) >= 0 ? (uint64_t)json_whole(it->value.text) + 1 : 0;
            records->is_kineto = true;
        } else if (is_call && slice_is(it->key, "Fwd thread id")) {
            is_backward = json_whole(it->value.text) > 0;
        } else if (describes_collective(it->key) ||
                   (is_call ? (needs_inputs && describes_inputs(it->key)) || slice_is(it->key, "Call stack")
                            : describes_launch(it->key))) {
            add_ended(buffer, it->key);
            add_ended(buffer, it->value.text);
        }
    }
    record->link |= is_backward ? LINK_IS_BACKWARD : 0;
    if (buffer->text.count && record->category != CATEGORY_COPY)
        record->details = intern_add(&records->texts, buffer->text.items, buffer->text.count);
}

static void take_amounts(struct records *records, const struct chrome_event *event, struct record *record)
{
    struct amounts amounts = {UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN};

    for (const struct chrome_argument *it = event->arguments.items;
         it && it < event->arguments.items + event->arguments.count; it++) {
        int64_t *amount = slice_is(it->key, "Bytes") || slice_is(it->key, "bytes") ? &amounts.bytes
                          : slice_is(it->key, "Total Allocated")                   ? &amounts.allocated_bytes
                          : slice_is(it->key, "Device Type")                       ? &amounts.device_type
                          : slice_is(it->key, "Device Id")                         ? &amounts.device
                                                                                   : NULL;
        int64_t value = amount || slice_is(it->key, "Addr") ? json_whole(it->value.text) : UNKNOWN;

        if (amount)
            *amount = value > -TIME_LIMIT && value < TIME_LIMIT ? value : UNKNOWN;
        else if (value != UNKNOWN)
            record->link = (uint64_t)value;
    }
    record->details = (uint32_t)records->amounts.count;
    vec_push(&records->amounts, amounts);
}

static void record_metadata(struct records *records, const struct chrome_event *event, struct builder *buffer)
{
    bool of_process = slice_is(event->name.text, "process_name");

    for (size_t i = 0; (of_process || slice_is(event->name.text, "thread_name")) && i < event->arguments.count; i++) {
        if (slice_is(event->arguments.items[i].key, "name")) {
            uint32_t thread = add_thread(records, event->pid.text, event->tid.text, buffer);

            vec_push(&records->namings,
                     (struct naming){thread, add_text(records, &event->arguments.items[i].value, buffer), of_process});
        }
    }
}

/* Each argument is a series, and a track of its own. */
static void record_samples(struct records *records, const struct chrome_event *event, struct record record,
                           struct builder *buffer)
{
    for (size_t i = 0; i < event->arguments.count; i++) {
        double value = json_fraction(event->arguments.items[i].value.text);
        struct slice series = event->arguments.items[i].key;

        memcpy(&record.link, &value, sizeof value);
        record.details = intern_add(&records->texts, series.start, series.length);
        record.thread = add_thread(records, event->pid.text, (struct slice){"", 0}, buffer);
        if (!isnan(value))
            vec_push(&records->all, record);
    }
}

static char phase_of(const struct chrome_event *event)
{
    static const char written[] = "XBEiIRbneSTFstfC", meant[] = "XBEXXXbnebnestfC";
    const char *known =
        event->phase.text.length == 1 && *event->phase.text.start ? strchr(written, *event->phase.text.start) : NULL;

    if (!known)
        return PHASE_DROPPED;
    /* An end that says so belongs to the event around it, like a step; any other to the next event. */
    return (char)(*known == 'f' && !event->binding.text.length ? 'F' : meant[known - written]);
}

static void take_duration(const struct chrome_event *event, struct record *record)
{
    int64_t ns;
    int rest_ps;

    if (json_decimal(event->duration.text, 3, &ns, &rest_ps) && ns >= 0 && rest_ps >= 0 && ns < TIME_LIMIT / 4000)
        record->duration_ps = 1000 * ns + rest_ps;
    else
        record->phase = PHASE_OPEN_ENDED;
}

void chrome_record_event(struct records *records, const struct chrome_event *event, uint64_t offset,
                         struct builder *buffer)
{
    struct record record = {.offset = offset, .details = NONE, .phase = phase_of(event)};
    bool is_flow = record.phase && strchr("stfF", record.phase), is_async = record.phase && strchr("bne", record.phase);
    int rest_ps;

    if (slice_is(event->phase.text, "M"))
        record_metadata(records, event, buffer);
    /* PyTorch's flows from launches only repeat the correlation. */
    if (!record.phase ||
        (is_flow && (slice_is(event->category.text, "ac2g") ||
                     (slice_is(event->category.text, "async") && slice_is(event->name.text, "launch")))))
        return;
    if (!json_decimal(event->start.text, 3, &record.start, &rest_ps)) {
        records->untimed++;
        return;
    }
    record.start_rest_ps = (int16_t)rest_ps;
    record.name = add_text(records, &event->name, buffer);
    if (record.phase == PHASE_COUNTER) {
        record_samples(records, event, record, buffer);
        return;
    }
    record.thread = add_thread(records, event->pid.text, is_async ? (struct slice){"", 0} : event->tid.text, buffer);
    if (is_flow || is_async)
        record.link = hash_mix(hash_bytes(event->category.text.start, event->category.text.length),
                               hash_bytes(event->id.text.start, event->id.text.length));
    else
        record.category = (uint8_t)category_of(event);
    if (*event->phase.text.start == 'X')
        take_duration(event, &record);
    records->is_kineto |= slice_is(event->category.text, "cpu_op") || record.category == CATEGORY_MEMORY;
    if (record.category != CATEGORY_OTHER && record.category != CATEGORY_PYTHON && record.category != CATEGORY_MEMORY)
        take_details(records, event, &record, buffer);
    if (record.category == CATEGORY_MEMORY || record.category == CATEGORY_COPY)
        take_amounts(records, event, &record);
    vec_push(&records->all, record);
}
