/* One event, from its text to its fields. */
#include <stdlib.h>

#include "load/chrome/chrome.h"

enum { LARGEST_EVENT = 64 << 20, MOST_BROKEN_ARGUMENTS = 16 };

/* Moves to the next argument, or to the end of them all. False if another event may come first. */
static bool skip_damage(struct json *json, const char *from)
{
    for (const char *at = from; at < json->end && *at != '{' && !starts_with(at, "\"ph\""); at++) {
        if (*at == ',' ? json_key_follows(at, json->end)
                       : *at == '}' && (*json_after_space(at + 1) == '}' || json_key_follows(at + 1, json->end))) {
            json->at = at;
            return true;
        }
        json->at = MAX(json->at, at);
    }
    return false;
}

static bool parse_arguments(struct json *json, struct chrome_event *event)
{
    for (;;) {
        const char *start = json->at;
        struct chrome_argument argument;
        bool has_key = json_key(json, &argument.key);

        if (has_key && json_next_value(json, &argument.value)) {
            vec_push(&event->arguments, argument);
            continue;
        }
        if (!has_key && json_take(json, '}'))
            return true;
        start = json_after_space(start);
        /* What follows a value with no comma between is the rest of it. */
        event->arguments.count -= event->arguments.count && *start != ',';
        if (json->at >= json->end || ++event->broken_arguments > MOST_BROKEN_ARGUMENTS ||
            !skip_damage(json, start + (*start == ',')))
            return false;
    }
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
               : slice_is(key, "id2") ? &event->id2
                                      : NULL;
    case 4:
        return slice_is(key, "name") ? &event->name : NULL;
    default:
        return slice_is(key, "scope")      ? &event->scope
               : slice_is(key, "bind_id")  ? &event->bind_id
               : slice_is(key, "flow_in")  ? &event->flow_in
               : slice_is(key, "flow_out") ? &event->flow_out
                                           : NULL;
    }
}

bool chrome_parse_event(struct json *json, struct chrome_event *event)
{
    struct json_value unwanted = {{"", 0}, false, false};
    struct slice key;

    event->phase = event->name = event->category = event->pid = event->tid = event->id = unwanted;
    event->start = event->duration = event->binding = unwanted;
    event->id2 = event->scope = event->bind_id = event->flow_in = event->flow_out = unwanted;
    event->broken_arguments = 0;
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
    if (!value->is_string && strchr(kept, ',') && !isnan(json_fraction(text)))
        *strchr(kept, ',') = '.';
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
