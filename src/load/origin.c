#include "load/origin.h"

#include "base/text.h"
#include "load/common/json_scan.h"
#include "load/nsys/formats.h"
#include "load/readers.h"

enum { LOOK = 64 << 10, LEAST_DIGITS_OF_TIME = 10 };

/* The value of the next such key, at any depth. Moves past it; false if there is none, or if the head ends in it. */
static bool find_value(struct json *json, const char *quoted_key, struct json_value *value)
{
    const char *key = strstr(json->at, quoted_key);

    if (!key)
        return false;
    json->at = key + strlen(quoted_key);
    return json_take(json, ':') && json_next_value(json, value) && json->at < json->end;
}

static int64_t number_at(struct json json, const char *quoted_key)
{
    struct json_value value;

    return find_value(&json, quoted_key, &value) ? json_whole(value.text) : UNKNOWN;
}

static uint64_t hash_at(struct json json, const char *quoted_key)
{
    struct json_value value;

    return find_value(&json, quoted_key, &value) ? hash_bytes(value.text.start, value.text.length) : 0;
}

static void note_times(struct origin *origin, struct json json)
{
    int64_t base_us = MAX(number_at(json, "\"baseTimeNanoseconds\""), 0) / 1000;
    struct json_value value;

    while (find_value(&json, "\"ts\"", &value)) {
        int64_t us = json_whole(value.text);

        if (us <= 0 || us > INT64_MAX / 4)
            continue;
        if (origin->from_us == UNKNOWN)
            origin->from_us = base_us + us;
        origin->last_us = MAX(origin->last_us, base_us + us);
    }
}

static void read_start(const char *path, char *bytes)
{
    struct source source;
    struct error ignored;

    if (source_open_start(&source, path, LOOK, &ignored))
        source_read(&source, 0, bytes, MIN(source.size, LOOK));
    source_close(&source);
}

/* Its times may be anywhere in the file, so a compressed one is not worth the look. */
static void note_session(struct origin *origin, const char *path)
{
    struct source source;
    struct progress progress = {0};
    struct error ignored;
    int64_t from_ns, until_ns;

    if (length_less_compression(path) < strlen(path))
        return;
    if (source_open(&source, path, &progress, &ignored) && nsys_session_of(&source, &from_ns, &until_ns)) {
        origin->from_us = from_ns / 1000;
        origin->until_us = until_ns / 1000;
    }
    source_close(&source);
}

struct origin origin_of(const struct found_file *file)
{
    struct origin origin = {
        .rank = UNKNOWN, .world_size = UNKNOWN, .from_us = UNKNOWN, .last_us = UNKNOWN, .until_us = UNKNOWN};
    char head[LOOK + JSON_PADDING] = "";

    if (file->reader == &nsys_format && S_ISREG(file->status.st_mode))
        note_session(&origin, file->path);
    else if (file->kind == RANK_EVENTS && S_ISREG(file->status.st_mode))
        read_start(file->path, head);

    struct json json = {head, head + strlen(head), 0};
    const char *job = strstr(head, "\"distributedInfo\""), *events = strstr(head, "\"traceEvents\"");

    origin.is_kineto = job || strstr(head, "\"deviceProperties\"");
    if (!origin.is_kineto)
        return origin;
    if (job) {
        origin.rank = number_at((struct json){job, json.end, 0}, "\"rank\"");
        origin.world_size = number_at((struct json){job, json.end, 0}, "\"world_size\"");
    }
    if (events)
        origin.process =
            hash_mix(hash_at(json, "\"host_name\"") + 1, hash_at((struct json){events, json.end, 0}, "\"pid\""));
    origin.trace = hash_at(json, "\"trace_id\"");
    note_times(&origin, json);
    return origin;
}

const char *worker_in_name(const char *path, struct arena *arena)
{
    const char *stem = file_stem(path, arena), *dot = strrchr(stem, '.');
    size_t digits = dot ? strspn(dot + 1, "0123456789") : 0;

    return digits >= LEAST_DIGITS_OF_TIME && !dot[1 + digits] ? arena_text(arena, stem, (size_t)(dot - stem)) : NULL;
}

const char *name_without_stage(const char *path, struct arena *arena)
{
    const char *stem = file_stem(path, arena), *dash = strrchr(stem, '-');

    return dash && strstr(stem, "-TP-") && is_one_of(dash + 1, "EXTEND DECODE prefill decode")
               ? arena_text(arena, stem, (size_t)(dash - stem))
               : NULL;
}
