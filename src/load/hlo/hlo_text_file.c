#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/text.h"
#include "load/common/host_builder.h"
#include "load/hlo/dump_files.h"
#include "load/hlo/hlo_file.h"
#include "load/hlo/hlo_module_text.h"
#include "load/hlo/hlo_plan_text.h"
#include "load/hlo/hlo_syntax.h"
#include "model/hlo.h"

/* An editor may put a byte order mark or blank lines first. */
static size_t lead_of(const char *text)
{
    size_t mark = starts_with(text, "\xef\xbb\xbf") ? 3 : 0;

    return mark + strspn(text + mark, " \t\r\n");
}

static bool recognises_text(const struct head *head)
{
    return starts_with(head->bytes + lead_of(head->bytes), "HloModule ");
}

static char *read_whole(const struct source *source, struct arena *arena, struct error *err)
{
    char *text = source->size <= INT32_MAX ? arena_alloc(arena, source->size + 1, 1) : NULL;

    if (text && source_read(source, 0, text, source->size))
        return text + lead_of(text);
    error_set(err, ERROR_IO, text ? "cannot be read" : "HLO text of over 2 GiB");
    return NULL;
}

/* "" if there is none. */
static char *read_plan_beside(const struct reading *in, struct arena *arena, struct error *err)
{
    const char **parts = NULL, *part;
    size_t count = 0;
    struct source joined;

    for (size_t i = 0; (part = dump_plan_part(in->path, i, arena)); i++) {
        if (access(part, F_OK) != 0)
            continue;
        parts = room_for_one(arena, parts, count, sizeof *parts);
        parts[count++] = part;
    }
    if (!count)
        return arena_text(arena, "", 0);

    char *text = source_open_joined(&joined, parts, count, in->progress, err) ? read_whole(&joined, arena, err) : NULL;

    source_close(&joined);
    return text;
}

static void add_program(struct reading *in, Hlo__Module *module, struct text_plan plan)
{
    struct host *host = in->host;
    const char *number = strstr(base_name(in->path), "module_");
    struct program program = {.id = number ? strtoull(number + strlen("module_"), NULL, 10) : 0,
                              .hlo = hlo_index(module, plan.buffers, &host->arena)};

    program.name = arena_printf(&host->arena, "%s(%" PRIu64 ")", module->name, program.id);
    host_add_program(host, program);
    host_diagnose(host, SEVERITY_WARNING, "cut-off", plan.is_cut_off,
                  "the buffer assignment is cut off, so the program's memory is unknown");
    host_diagnose(host, SEVERITY_WARNING, "no-live-ranges", plan.lacks_ranges,
                  "the dump lacks its live ranges, so the peak is the sum of all allocations, which is an upper bound");
}

static bool read_text(struct reading *in, struct error *err)
{
    struct arena scratch = {0};
    char *text = read_whole(in->source, &scratch, err);
    Hlo__Module *module = text ? parse_module(&text, &in->host->arena, err) : NULL;
    char *plan = !module || *text ? text : read_plan_beside(in, &scratch, err);

    if (module && plan)
        add_program(in, module, parse_plan(plan, &in->host->arena));
    arena_free(&scratch);
    return module && plan;
}

const struct reader hlo_text_format = {
    .name = "hlo-text",
    .yields = YIELDS_PROGRAMS,
    .rank = RANK_PROGRAMS,
    .shared_suffixes = "txt hlo",
    .recognises = recognises_text,
    .read = read_text,
};
