#include "load/chrome/graph_captures.h"

#include <ctype.h>
#include <dirent.h>
#include <jansson.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "load/chrome/kineto_launches.h"

#define INDEX "execution_details.json"
enum { LOOK = 128 << 10 };

/* The number after the word, and after any underscore or dash; or UNKNOWN. */
static int64_t number_after(const char *text, const char *word)
{
    const char *at = strstr(text, word);

    at = at ? at + strlen(word) + strspn(at + strlen(word), "_-") : "";
    return json_whole((struct slice){at, strspn(at, "0123456789")});
}

int64_t captured_tokens(const char *name)
{
    return starts_with(name, "capture_") && isdigit((unsigned char)name[strlen("capture_")])
               ? number_after(name, "capture")
               : UNKNOWN;
}

static bool is_regular(const char *path)
{
    struct stat status;

    return stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

static struct graph_capture capture_at(const char *directory, const char *name, struct arena *arena)
{
    int64_t rank = number_after(name, "rank");

    return (struct graph_capture){.path = arena_printf(arena, "%s/%s", directory, name),
                                  .tokens = number_after(name, "bs_"),
                                  .rank = rank != UNKNOWN ? rank : number_after(name, "-TP")};
}

/* One that is listed and gone still counts: its steps did not replay the next larger. */
static void add_listed(struct graph_captures *captures, const char *directory, struct idmap *listed)
{
    const char *path = arena_printf(&captures->arena, "%s/" INDEX, directory);
    json_t *index = is_regular(path) ? json_load_file(path, 0, NULL) : NULL;

    for (size_t i = 0; i < json_array_size(index); i++) {
        const json_t *entry = json_array_get(index, i);
        const char *file = json_string_value(json_object_get(entry, "file"));
        const char *mode = json_string_value(json_object_get(entry, "mode"));
        int64_t tokens = json_integer_value(json_object_get(entry, "batch_size"));

        if (!file || tokens <= 0)
            continue;
        vec_push(&captures->all, capture_at(directory, base_name(file), &captures->arena));
        vec_last(&captures->all)->tokens = tokens;
        vec_last(&captures->all)->is_piecewise = mode && equals(mode, "PIECEWISE");
        idmap_put(listed, hash_text(base_name(file)), 0);
    }
    json_decref(index);
}

/* The annotation is around all the rest, and so among the first events. */
static void read_annotation(struct graph_capture *capture)
{
    char *head = xcalloc(LOOK + 1, 1);
    struct source source;
    struct error ignored;

    if (source_open_start(&source, capture->path, LOOK, &ignored))
        source_read(&source, 0, head, MIN(source.size, LOOK));
    source_close(&source);
    for (char *at = head; (at = strstr(at, "\"capture_")); at++) {
        if (captured_tokens(at + 1) != UNKNOWN && strchr(at + 1, '"')) {
            *strchr(at + 1, '"') = '\0';
            capture->tokens = captured_tokens(at + 1);
            capture->is_piecewise = ends_with(at, "PIECEWISE");
            break;
        }
    }
    free(head);
}

static void add_directory(struct graph_captures *captures, const char *directory)
{
    struct idmap listed = {0};
    struct dirent **entries = NULL;
    int count = scandir(directory, &entries, NULL, versionsort);

    add_listed(captures, directory, &listed);
    for (int i = 0; i < count; i++) {
        const char *name = entries[i]->d_name;
        struct graph_capture capture = capture_at(directory, name, &captures->arena);

        if (*name != '.' && suffix_length(name, "json") && !equals(name, INDEX) &&
            idmap_get(&listed, hash_text(name)) == NONE && is_regular(capture.path)) {
            read_annotation(&capture);
            captures->has_unsized |= capture.tokens == UNKNOWN;
            if (capture.tokens != UNKNOWN)
                vec_push(&captures->all, capture);
        }
        free(entries[i]);
    }
    free(entries);
    idmap_free(&listed);
}

static void keep_one_rank(struct graph_captures *captures, int64_t own)
{
    int64_t rank = INT64_MAX;
    size_t kept = 0;

    for (size_t i = 0; i < captures->all.count && rank != own; i++)
        if (captures->all.items[i].rank != UNKNOWN)
            rank = captures->all.items[i].rank == own ? own : MIN(rank, captures->all.items[i].rank);
    for (size_t i = 0; i < captures->all.count; i++)
        if (captures->all.items[i].rank == UNKNOWN || captures->all.items[i].rank == rank)
            captures->all.items[kept++] = captures->all.items[i];
    captures->all.count = kept;
}

struct graph_captures graph_captures_beside(const char *replay, int64_t rank)
{
    static const char *const names[] = {"capture_traces", "graph_capture_profile"};
    struct graph_captures captures = {0};

    for (size_t i = 0; i < COUNT(names) && is_regular(replay); i++)
        add_directory(&captures,
                      arena_printf(&captures.arena, "%.*s%s", (int)(base_name(replay) - replay), replay, names[i]));
    keep_one_rank(&captures, rank);
    return captures;
}

struct graph_capture *graph_capture_for(const struct graph_captures *captures, int64_t tokens, bool is_piecewise)
{
    struct graph_capture *best = NULL;

    for (size_t i = 0; i < captures->all.count; i++) {
        struct graph_capture *it = &captures->all.items[i];

        if (it->tokens >= tokens &&
            (!best ||
             (it->is_piecewise == best->is_piecewise ? it->tokens < best->tokens : it->is_piecewise == is_piecewise)))
            best = it;
    }
    return best;
}

static bool adds_work(const struct trace *trace, uint32_t index)
{
    const char *name = index != NONE && trace->records.all.items[index].category == CATEGORY_RUNTIME
                           ? trace_text(trace, trace->records.all.items[index].name)
                           : "";

    return (strstr(name, "Launch") && !strstr(name, "HostFunc")) || strstr(name, "Memcpy") || strstr(name, "Memset");
}

static struct graph_call call_at(const struct trace *trace, uint32_t index, struct json_window *window)
{
    const struct record *record = &trace->records.all.items[index];
    struct graph_call call = {index, strstr(trace_text(trace, record->name), "Launch"), 0};
    struct arguments arguments = {0};

    chrome_arguments_at(window, record->offset, LOOK, &arguments);
    for (size_t i = 0; i < arguments.list.count; i++)
        if (equals(arguments.list.items[i].name, "kernel") && *arguments.list.items[i].value)
            call.kernel = hash_text(arguments.list.items[i].value);
    arguments_free(&arguments);
    return call;
}

/* Calls outside a stream's capture are warm-up. A file may also hold the captures for other numbers of tokens. */
static void find_graphs(struct graph_capture *capture)
{
    const struct trace *trace = &capture->trace;
    struct json_window window = {.source = &trace->host->source};
    uint32_t thread = NONE;
    bool is_wanted = true;
    size_t first = 0;

    for (size_t place = 0; place < trace->span_count; place++) {
        uint32_t index = trace->order[place];
        const struct record *record = &trace->records.all.items[index];
        const char *name = trace_text(trace, record->name);

        if (record->category == CATEGORY_ANNOTATION && captured_tokens(name) != UNKNOWN)
            is_wanted =
                captured_tokens(name) == capture->tokens && ends_with(name, "PIECEWISE") == capture->is_piecewise;
        if (record->category != CATEGORY_RUNTIME || !is_wanted)
            continue;
        if (strstr(name, "StreamBeginCapture")) {
            thread = record->thread;
            first = capture->calls.count;
        } else if (record->thread == thread && strstr(name, "StreamEndCapture")) {
            vec_push(&capture->graphs, (struct extent){first, capture->calls.count - first});
            thread = NONE;
        } else if (record->thread == thread && adds_work(trace, index) && !adds_work(trace, trace->parents[index])) {
            vec_push(&capture->calls, call_at(trace, index, &window));
        }
    }
    free(window.bytes);
}

void graph_capture_read(struct graph_capture *capture)
{
    struct host *host = host_new(capture->path);
    struct progress progress = {0};
    struct trace *trace = &capture->trace;
    struct error err;

    *trace = trace_blank(host, &progress);
    if (!is_regular(capture->path)) {
        capture->problem = "there is no such file";
    } else if (!source_open(&host->source, capture->path, &progress, &err)) {
        capture->problem = host_text(host, err.message);
    } else if (!chrome_read_top_level(trace, &(struct reading){.host = host}) || !trace->records.end) {
        capture->problem = "it is cut off, or is no trace";
    } else {
        chrome_order(trace);
        kineto_place_launches(trace);
        find_graphs(capture);
    }
    trace->progress = NULL;
    source_close(&host->source);
}

void graph_captures_free(struct graph_captures *captures)
{
    for (struct graph_capture *it = captures->all.items; it && it < captures->all.items + captures->all.count; it++) {
        if (it->trace.host) {
            trace_free(&it->trace);
            host_free(it->trace.host);
        }
        free(it->calls.items);
        free(it->graphs.items);
    }
    free(captures->all.items);
    arena_free(&captures->arena);
}
