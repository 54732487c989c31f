#include "analysis/ops/op_families.h"

#include <ctype.h>
#include <stdlib.h>

#include "base/builder.h"
#include "base/idmap.h"
#include "base/text.h"
#include "names/short_names.h"

static const char numbers[] = "0123456789*";

static const char *pattern_of(const struct op *op, struct arena *arena)
{
    return *op->program ? op->provenance : op_short_name(op->name, arena);
}

/* Those in square brackets are sizes, and stay. */
static uint64_t hash_without_numbers(const char *text)
{
    uint64_t hash = 0;
    size_t depth = 0;

    for (; *text; text++) {
        depth += *text == '[';
        depth -= depth && *text == ']';
        if (depth || !isdigit((unsigned char)*text))
            hash = hash * 31 + (uint8_t)*text;
    }
    return hash;
}

/* With no provenance a number may be a tile or a size, and nothing says that it is a layer's. */
static uint64_t key_of(const struct op *op, const char *pattern)
{
    const char *const texts[] = {op->program, op->category, op->shape, op->source};
    uint64_t key = hash_mix(hash_bytes(&op->cost.flops, sizeof op->cost.flops), op->op_class);

    for (size_t i = 0; i < COUNT(texts); i++)
        key = hash_mix(key, hash_text(texts[i]));
    if (*op->provenance)
        return hash_mix(key, hash_without_numbers(pattern));
    return hash_mix(key, hash_text(!*op->program ? pattern : *op->duplicate_of ? op->duplicate_of : op->name));
}

/* The two differ only in numbers. */
static const char *widened(const char *pattern, const char *other, struct arena *arena)
{
    struct builder out = {0};
    bool is_wider = false;

    for (const char *at = pattern; *at || *other;) {
        size_t own = strspn(at, numbers), others = strspn(other, numbers);
        bool differs = own != others || memcmp(at, other, own) != 0;

        is_wider |= differs && !(own == 1 && *at == '*');
        for (size_t i = 0; i < (differs ? 1 : own); i++)
            vec_push(&out.text, differs ? '*' : at[i]);
        at += own;
        other += others;
        if (*at)
            vec_push(&out.text, *at++);
        other += *other != '\0';
    }
    if (is_wider)
        return builder_finish(&out, arena);
    free(out.text.items);
    return pattern;
}

static int by_time(const void *left, const void *right)
{
    const struct op_family *a = left, *b = right;

    return a->self_ps != b->self_ps ? COMPARE(b->self_ps, a->self_ps)
                                    : strcmp(a->longest->op.name, b->longest->op.name);
}

struct gatherer {
    struct arena *arena;
    VEC(struct op_family) all;
    struct idmap by_key, by_op;
};

static struct op_family *family_of(struct gatherer *in, const struct op_row *row)
{
    uint64_t identity = hash_mix(hash_text(row->op.program), hash_text(row->op.name));

    if (idmap_get(&in->by_op, identity) != NONE)
        return &in->all.items[idmap_get(&in->by_op, identity)];

    const char *pattern = pattern_of(&row->op, in->arena);
    uint64_t key = key_of(&row->op, pattern);

    if (idmap_get(&in->by_key, key) == NONE) {
        idmap_put(&in->by_key, key, (uint32_t)in->all.count);
        vec_push(&in->all, (struct op_family){.longest = row, .pattern = pattern});
    }
    idmap_put(&in->by_op, identity, idmap_get(&in->by_key, key));

    struct op_family *family = &in->all.items[idmap_get(&in->by_key, key)];

    if (family->members++)
        family->pattern = widened(family->pattern, pattern, in->arena);
    return family;
}

struct op_families op_families_of(struct request *request, const struct op_table *tables, size_t table_count)
{
    struct gatherer in = {.arena = request->arena};

    for (const struct op_table *table = tables; table < tables + table_count; table++) {
        for (size_t i = 0; i < table->count; i++) {
            struct op_family *family = op_row_passes(request, &table->rows[i]) ? family_of(&in, &table->rows[i]) : NULL;

            if (family)
                family->self_ps = add_capped(family->self_ps, table->rows[i].self_ps);
        }
    }
    vec_sort(&in.all, by_time);
    idmap_free(&in.by_key);
    idmap_free(&in.by_op);
    return (struct op_families){arena_adopt(request->arena, in.all.items), in.all.count};
}
