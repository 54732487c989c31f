#include "analysis/ops/op_path.h"

#include <inttypes.h>
#include <stdlib.h>

#include "names/classes.h"
#include "names/ops.h"
#include "names/scopes.h"

enum { MOST_DIGITS = 9, DEEPEST_WRAPPING = 16 };

static void add(struct op_path *path, const char *name, const char *if_empty)
{
    path->parts[path->count++] = slice_of(*name ? name : if_empty);
}

static bool has_room(const struct op_path *path)
{
    return path->count + 1 < LONGEST_OP_PATH;
}

/* The scopes as the model's author wrote them: "transpose(jvp(layer3))" is "layer3". */
static void add_own_scopes(struct op_path *path, struct slice rest, int wrapping)
{
    for (struct slice part, inside; has_room(path) && path_next(&rest, &part);) {
        if (wrapping < DEEPEST_WRAPPING && scope_unwrap(part, &inside))
            add_own_scopes(path, inside, wrapping + 1);
        else if (!scope_is_plumbing(part, !path->count) || (!rest.length && !wrapping))
            path->parts[path->count++] = part;
    }
}

static struct op_path own_scopes(const struct op *op)
{
    struct op_path path = {0};

    add_own_scopes(&path, framework_op_parse(op->provenance).name, 0);
    return path;
}

/* The length of the part without the number at its end. */
static size_t stem_length(struct slice part)
{
    size_t length = part.length;

    while (length && part.start[length - 1] >= '0' && part.start[length - 1] <= '9')
        length--;
    return part.length - length <= MOST_DIGITS ? length : part.length;
}

void model_terms_learn(struct model_terms *terms, const struct op *op)
{
    struct op_path path = own_scopes(op);
    struct slice scope;

    if (differentiated_scope(op->provenance, &scope))
        intern_add(&terms->differentiated, scope.start, scope.length);
    for (size_t i = 0; i + 1 < path.count; i++) {
        size_t stem = stem_length(path.parts[i]);

        if (stem == path.parts[i].length)
            continue;
        int64_t number = strtoll(path.parts[i].start + stem, NULL, 10);
        uint32_t index = intern_add(&terms->stems, path.parts[i].start, stem);
        if (index == terms->families.count)
            vec_push(&terms->families, (struct family){number, number, false, NULL});
        struct family *family = &terms->families.items[index];
        *family = (struct family){MIN(family->lowest, number), MAX(family->highest, number),
                                  family->has_inner_scopes || i + 2 < path.count, NULL};
    }
}

void model_terms_free(struct model_terms *terms)
{
    intern_free(&terms->stems);
    intern_free(&terms->differentiated);
    free(terms->families.items);
}

/* Numbered scopes with more scopes inside are a model's layers. Dense_0 and Dense_1, with none, are its parts. */
static uint32_t layer_family(const struct model_terms *terms, struct slice part)
{
    size_t stem = stem_length(part);
    uint32_t index = stem < part.length ? intern_find(&terms->stems, part.start, stem) : NONE;
    const struct family *family = index != NONE ? &terms->families.items[index] : NULL;

    if (!family || family->lowest == family->highest)
        return NONE;
    return family->has_inner_scopes || scope_is_layer(terms->stems.all.items[index].bytes) ? index : NONE;
}

bool op_layer(const struct model_terms *terms, const struct op *op, struct slice *layer)
{
    struct op_path path = own_scopes(op);

    for (size_t i = 0; i + 1 < path.count; i++)
        if (layer_family(terms, *layer = path.parts[i]) != NONE)
            return true;
    return false;
}

static struct slice folded(struct model_terms *terms, struct slice part, struct arena *arena)
{
    uint32_t index = layer_family(terms, part);

    if (index == NONE)
        return part;
    struct family *family = &terms->families.items[index];
    const char *name = terms->stems.all.items[index].bytes;
    if (!family->name)
        family->name = arena_printf(arena, "%s{%" PRId64 "..%" PRId64 "}", name, family->lowest, family->highest);
    return slice_of(family->name);
}

static const char *pass_of(const struct model_terms *terms, const struct op *op, const struct op_path *scopes)
{
    static const char *const names[] = {"the rest", "forward", "backward", "recomputation"};
    enum pass pass = marked_pass(op);

    if (pass == PASS_UNMARKED && scopes->count > 1 && framework_op_parse(op->provenance).kind == FRAMEWORK_TENSORFLOW &&
        intern_find(&terms->differentiated, scopes->parts->start, scopes->parts->length) != NONE)
        pass = PASS_FORWARD;
    return names[pass];
}

static const char *without_layouts(const char *shape, struct arena *arena)
{
    char *plain = arena_text(arena, shape, strlen(shape)), *end = plain;
    int open = 0;

    for (; *shape; shape++) {
        open += *shape == '{';
        if (!open)
            *end++ = *shape;
        open -= open && *shape == '}';
    }
    *end = '\0';
    return plain;
}

struct op_path op_path(struct model_terms *terms, const struct op *op, enum grouping grouping, struct arena *arena)
{
    struct op_path path = {.starts_with_program = (grouping == GROUP_BY_PROGRAM || grouping == GROUP_BY_PROVENANCE) &&
                                                  terms->has_programs};

    if (path.starts_with_program)
        add(&path, op->program, "(no program)");
    if (grouping == GROUP_BY_CLASS) {
        add(&path, class_names[op->op_class], "");
        if (op_is_bare_kernel(op) || !op_has_category(op))
            return path;
    }
    if (grouping == GROUP_BY_LAYER || grouping == GROUP_BY_PASS) {
        struct op_path scopes = own_scopes(op);

        if (grouping == GROUP_BY_PASS)
            add(&path, pass_of(terms, op, &scopes), "");
        for (size_t i = 0; i < scopes.count && has_room(&path); i++)
            path.parts[path.count++] = i + 1 < scopes.count ? folded(terms, scopes.parts[i], arena) : scopes.parts[i];
        if (!scopes.count)
            add(&path, "(no scope)", "");
        else
            return path;
    }
    for (struct slice rest = framework_op_parse(grouping == GROUP_BY_PROVENANCE ? op->provenance : "").name;
         has_room(&path) && path_next(&rest, &path.parts[path.count]);)
        path.count++;
    if (grouping == GROUP_BY_SHAPE)
        add(&path, without_layouts(op->shape, arena), "(no shape)");
    if (grouping == GROUP_BY_SOURCE)
        add(&path, op->source, "(no source)");
    /* A PyTorch operator is its own category, and the last of its scopes already. */
    else if (grouping != GROUP_BY_PROVENANCE || !path.count || !op_is_operator(op))
        add(&path, op->category, "unknown");
    return path;
}
