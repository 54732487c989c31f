#include "analysis/ops/programs.h"

#include "analysis/ops/op_table.h"
#include "base/limits.h"

struct chooser {
    VEC(struct scoped_program) chosen;
    const struct progress *progress;
};

static void decode(void *context, size_t i)
{
    const struct chooser *chooser = context;
    struct scoped_program *one = &chooser->chosen.items[i];

    if (!is_cancelled(chooser->progress))
        one->hlo = host_hlo(one->host, one->program);
}

/* A range or a device narrows the programs to those that ran there. False if the scope has neither. */
static bool find_programs_that_ran(struct request *request, struct intern *names)
{
    if (!(request_has_range(request) || *request->query.scope.device) || !range_length(request->run->span))
        return false;
    struct op_table ops = op_table_compute(request);
    for (size_t i = 0; i < ops.count; i++)
        intern_add(names, ops.rows[i].op.program, strlen(ops.rows[i].op.program));
    return true;
}

static const char *note_on(const struct scoped_program *unread, struct arena *arena)
{
    struct error why;

    if (!unread->hlo || !unread->hlo->is_too_deep)
        return arena_printf(arena, "the HLO of %s is damaged", unread->program->name);
    limit_refuse(LIMIT_NESTING, &why);
    return arena_printf(arena, "the HLO of %s is %s", unread->program->name, why.message);
}

struct scoped_programs programs_in_scope(struct request *request)
{
    struct chooser chooser = {.progress = request->progress};
    struct scoped_programs out = {0};
    struct intern names = {0}, ran = {0};
    bool any = false, must_have_run = find_programs_that_ran(request, &ran);

    for (size_t h = 0; h < request->run->hosts.count; h++) {
        const struct host *host = request->run->hosts.items[h];

        any |= host->programs.count > 0;
        for (size_t i = 0; request_has_host(request, host) && i < host->programs.count; i++) {
            const struct program *program = &host->programs.items[i];

            if (!filter_matches(&request->programs, program->name) ||
                (must_have_run && intern_find(&ran, program->name, strlen(program->name)) == NONE))
                continue;
            uint32_t index = intern_add(&names, program->name, strlen(program->name));
            /* A dump holds a program before and after compiling; only the second has buffers. */
            if (index == chooser.chosen.count)
                vec_push(&chooser.chosen, (struct scoped_program){host, program, NULL});
            else if (index < chooser.chosen.count && program->hlo && program->hlo->buffers)
                chooser.chosen.items[index] = (struct scoped_program){host, program, NULL};
        }
    }
    intern_free(&names);
    intern_free(&ran);
    parallel_for(chooser.chosen.count, decode, &chooser);
    out.items = arena_adopt(request->arena, chooser.chosen.items);
    for (size_t i = 0; i < chooser.chosen.count; i++) {
        if (out.items[i].hlo && out.items[i].hlo->module)
            out.items[out.count++] = out.items[i];
        else
            out.note = note_on(&out.items[i], request->arena);
    }
    if (!chooser.chosen.count)
        out.note = any ? "no program is in this scope"
                       : "this profile holds no compiled programs; only captures of XLA (JAX, or jit_compile=True) do";
    return out;
}
