/* XLA's ranges: "Thunk:#name=jit(f)/dot_general,hlo_op=fusion.1#" inside "XlaModule:#hlo_module=jit_f,program_id=7#".
 * A payload has the instruction's text and its stack. */
#include <inttypes.h>
#include <stdlib.h>

#include "load/chrome/kineto_launches.h"
#include "load/common/host_builder.h"
#include "load/nsys/nsys.h"
#include "names/expressions.h"

#define MODULE "XlaModule"

/* A value runs to the next key, since an op's name may have commas. */
static struct slice value_of(const char *pairs, const char *key)
{
    static const char *const next_keys[] = {
        ",hlo_op=", ",hlo_module=", ",module=", ",program_id=", ",unique_hlo_op_id="};
    const char *start = strstr(pairs, key);

    if (!start || (start != pairs && start[-1] != ','))
        return slice_of("");
    start += strlen(key);

    size_t length = strlen(start) - ends_with(start, "#");

    for (size_t i = 0; i < COUNT(next_keys); i++) {
        const char *next = memmem(start, length, next_keys[i], strlen(next_keys[i]));

        length = next ? (size_t)(next - start) : length;
    }
    return (struct slice){start, length};
}

static void add_payload_string(struct nsys *nsys, const char *payload, const char *key)
{
    struct slice text = slice_of(nsys_string(nsys, json_whole(nvtx_payload_number(payload, key))));

    if (database_spend(nsys->database, text.length))
        details_add(&nsys->buffer, key, text);
}

bool nvtx_describe_xla(struct nsys *nsys, struct nsys_process *process, const char *text, const char *payload,
                       struct record *record)
{
    static const char *const keys[] = {"hlo_module=", "hlo_op=", "name=", "module=", "program_id=", "prefix="};
    bool is_thunk = starts_with(text, "Thunk:#");
    const char *pairs = is_thunk || starts_with(text, "Xla") ? strstr(text, ":#") : NULL;
    struct slice subject = slice_of("");

    if (!pairs) {
        record->category = starts_with(text, "XlaAutotuner") ? CATEGORY_OTHER : record->category;
        return false;
    }
    for (size_t i = 0; i < COUNT(keys); i++) {
        details_add(&nsys->buffer, keys[i], value_of(pairs + 2, keys[i]));
        subject = subject.length ? subject : value_of(pairs + 2, keys[i]);
    }
    add_payload_string(nsys, payload, "\"HLO\"");
    add_payload_string(nsys, payload, "\"Source locations\"");
    add_payload_string(nsys, payload, "\"Common source locations\"");
    record->details = details_finish(&nsys->buffer, &process->trace);
    record->category = is_thunk && subject.length ? CATEGORY_INSTRUCTION : CATEGORY_OTHER;
    if (record->category != CATEGORY_INSTRUCTION)
        builder_printf(&nsys->buffer, "%.*s%s", (int)(pairs - text), text, subject.length ? " " : "");
    builder_printf(&nsys->buffer, "%.*s", (int)subject.length, subject.start);
    record->name = details_finish(&nsys->buffer, &process->trace);
    return true;
}

static const char *detail(const struct trace *trace, const struct record *record, const char *key)
{
    const char *value = record ? record_detail(trace, record, key) : NULL;

    return value ? value : "";
}

static const struct record *module_around(const struct trace *trace, uint32_t index)
{
    for (int depth = 0; index != NONE && depth < DEEPEST_CONTEXT; index = trace->parents[index], depth++)
        if (starts_with(trace_text(trace, trace->records.all.items[index].name), MODULE " "))
            return &trace->records.all.items[index];
    return NULL;
}

/* Of `op_name="jit(f)/add"` or `source_line=13`. */
static const char *attribute(const char *hlo, const char *key, struct arena *arena)
{
    const char *at = strstr(hlo, key);

    at = at ? at + strlen(key) : "";
    return *at == '"' ? arena_text(arena, at + 1, strcspn(at + 1, "\"")) : arena_text(arena, at, strcspn(at, " ,}"));
}

/* The lines are "FILE:LINE:COLUMN[FUNCTION]", outermost first; those of the instruction's own frames start with "- ".
 * A fusion has a frame for each of its parts, of which only the first is taken. */
static void add_frames(struct builder *stack, const char *lines)
{
    const char *own = strstr(lines, "- "), *end = own ? own + strcspn(own, "\n") : lines + strlen(lines);

    while (end > lines) {
        const char *before = memrchr(lines, '\n', (size_t)(end - lines)), *line = before ? before + 1 : lines;
        const char *open = memchr(line, '[', (size_t)(end - line));
        const char *close = open ? memchr(open, ']', (size_t)(end - open)) : NULL;

        line += strspn(line, "- ");
        if (close) {
            int escape = starts_with(open + 1, "&lt;") && close - open > 8 ? (int)strlen("&lt;") : 0;

            builder_printf(stack, escape ? "%s%.*s <%.*s>" : "%s%.*s %.*s", stack->text.count ? "\n" : "",
                           (int)(open - line), line, (int)(close - open - 1) - 2 * escape, open + 1 + escape);
        }
        end = before ? before : lines;
    }
}

/* "(f32[8]{0}, s8[4]{0}) custom-call(a, b), ..." */
static void take_definition(const char *definition, struct op *op, struct arena *arena)
{
    const char *end = definition;

    for (int depth = 0; *end && (depth || *end != ' '); end++)
        depth += (*end == '(') - (*end == ')');
    if (!*end)
        return;
    op->shape = arena_text(arena, definition, (size_t)(end - definition));
    op->category = arena_text(arena, end + 1, strcspn(end + 1, "( "));
    if (equals(op->category, "fusion"))
        op->category = strstr(end, "kind=kLoop")     ? "loop fusion"
                       : strstr(end, "kind=kInput")  ? "input fusion"
                       : strstr(end, "kind=kOutput") ? "output fusion"
                                                     : "custom fusion";
}

/* The text has no operands' shapes. But a call of cuBLAS gives the elements of each matrix, and its result is
 * [..., m, n]: the two must agree on k. Without the operands' types there are neither bytes nor a precision. */
static struct cost cost_of_gemm(const struct op *op, struct arena *arena)
{
    const char *at = strchr(op->shape, '[');
    double batch = 1, m = 1, n = 1;

    while (at && *at && strchr("[,", *at)) {
        char *end;

        batch *= m;
        m = n;
        n = (double)strtoll(at + 1, &end, 10);
        at = end;
    }

    double k = strtod(attribute(op->expression, "\"lhs_stride\":", arena), NULL) / m, flops = 2 * batch * m * n * k;

    if (!at || *at != ']' || !(k >= 1 && m >= 1 && n >= 1 && batch >= 1 && isfinite(flops)) ||
        strtod(attribute(op->expression, "\"rhs_stride\":", arena), NULL) != k * n)
        return (struct cost){0};
    return (struct cost){
        .flops = flops, .scaled_flops = flops, .basis = COST_ESTIMATE, .matmul = matmul_sizes_of(batch, m, n, k)};
}

static uint32_t add_op(struct trace *trace, const struct record *thunk, const struct record *module)
{
    struct arena scratch = {0};
    struct builder stack = {0};
    struct op op = op_blank(trace_text(trace, thunk->name));
    const char *hlo = detail(trace, thunk, "\"HLO\""), *program = detail(trace, module, "hlo_module=");
    const char *prefix = detail(trace, module, "prefix="), *name = detail(trace, thunk, "name=");
    int64_t id = json_whole(slice_of(detail(trace, module, "program_id=")));

    /* The autotuner's programs have no id. */
    op.program_id = id >= 0 ? (uint64_t)id : hash_text(program) >> 32;
    op.program = arena_printf(&scratch, "%s(%" PRIu64 ")", *program ? program : "program", op.program_id);
    op.category = arena_text(&scratch, op.name, strcspn(op.name, "."));
    op.expression = hlo;
    take_definition(hlo_definition(hlo), &op, &scratch);
    op.cost = cost_of_gemm(&op, &scratch);
    if (*attribute(hlo, "op_name=", &scratch))
        op.provenance = arena_printf(&scratch, "%s:", attribute(hlo, "op_name=", &scratch));
    else if (*prefix || *name)
        op.provenance = arena_printf(&scratch, "%s%s%s:", prefix, *prefix && *name && *name != '/' ? "/" : "", name);
    if (*attribute(hlo, "source_file=", &scratch))
        op.source = arena_printf(&scratch, "%s:%s", attribute(hlo, "source_file=", &scratch),
                                 attribute(hlo, "source_line=", &scratch));
    add_frames(&stack, detail(trace, thunk, "\"Source locations\""));
    if (stack.text.count)
        add_frames(&stack, detail(trace, module, "\"Common source locations\""));
    op.stack = builder_finish(&stack, &scratch);

    uint32_t added = host_add_op(trace->host, op);

    arena_free(&scratch);
    return added;
}

void nvtx_add_instructions(struct trace *trace)
{
    struct idmap ops = {0};

    for (size_t place = 0; place < trace->span_count; place++) {
        struct record *thunk = &trace->records.all.items[trace->order[place]];

        if (thunk->category != CATEGORY_INSTRUCTION)
            continue;

        const struct record *module = module_around(trace, trace->order[place]);
        uint64_t key = (uint64_t)(module ? module->details : NONE) << 32 | thunk->name;

        if (idmap_get(&ops, key) == NONE)
            idmap_put(&ops, key, add_op(trace, thunk, module));
        thunk->link = idmap_get(&ops, key) + 1;
    }
    idmap_free(&ops);
}
