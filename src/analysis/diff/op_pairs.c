#include "analysis/diff/op_pairs.h"

#include <stdlib.h>

#include "analysis/trace/steps.h"
#include "names/expressions.h"
#include "names/ops.h"

enum trait { PROVENANCE = 1, SOURCE = 2, OPCODE = 4, SHAPE = 8, NAME = 16, PROGRAM = 32, OPERANDS = 64 };

/* clang-format off */
static const struct rule {
    unsigned traits, needed; /* needed: those that must be known */
    const char *how;
} rules[] = {
    {PROGRAM | PROVENANCE | SOURCE | OPCODE | SHAPE | OPERANDS, PROVENANCE | SOURCE, "provenance, source, opcode, shape"},
    {PROGRAM | PROVENANCE | OPCODE | SHAPE | OPERANDS,          PROVENANCE,          "provenance, opcode, shape"},
    {PROVENANCE | OPCODE | SHAPE,                               PROVENANCE,          "provenance, opcode, shape"},
    {PROGRAM | PROVENANCE | OPCODE,                             PROVENANCE,          "provenance, opcode"},
    {PROGRAM | SOURCE | OPCODE | SHAPE,                         SOURCE,              "source, opcode, shape"},
    {PROGRAM | OPCODE | SHAPE | OPERANDS,                       SHAPE,               "opcode, shape"},
    {PROGRAM | NAME | OPCODE,                                   0,                   "name"},
};
/* clang-format on */

/* An instruction's text up to its attributes, less every name. Outside a program, a name has no number to lose. */
static uint64_t hash_operands(const struct op *op)
{
    uint64_t hash = *op->program ? 0 : hash_text(op->name);

    for (const char *at = op->expression, *end = at + hlo_call_length(at); at < end;) {
        if (*at == '%')
            at += strcspn(at, " ,)");
        else
            hash = hash_mix(hash, (uint8_t)*at++);
    }
    return hash;
}

/* 0 if the rule does not apply to the op. */
static uint64_t key_of(const struct op *op, const struct rule *rule, struct arena *scratch)
{
    const char *const texts[] = {op->provenance, op->source, op->category,
                                 op->shape,      op->name,   program_stem(op->program, scratch)};
    uint64_t key = rule->traits & OPERANDS ? hash_operands(op) : 1;

    for (size_t i = 0; i < COUNT(texts); i++) {
        if ((rule->needed >> i & 1) && !*texts[i])
            return 0;
        key = rule->traits >> i & 1 ? hash_mix(key, hash_text(texts[i])) : key;
    }
    return key;
}

/* Ops that are alike in all of it pair in their tables' order, which is that of their times. */
static void apply(struct op_pairs *pairs, const struct rule *rule, const struct op_table *before,
                  const struct op_table *after)
{
    uint32_t *next_alike = xcalloc(before->count, sizeof *next_alike);
    struct idmap first_alike = {0}; /* to 1 + the row */
    struct arena scratch = {0};

    for (uint32_t i = (uint32_t)before->count; i-- > 0;) {
        uint64_t key = pairs->is_paired[i] ? 0 : key_of(&before->rows[i].op, rule, &scratch);

        next_alike[i] = idmap_get(&first_alike, key) == NONE ? 0 : idmap_get(&first_alike, key);
        if (key)
            idmap_put(&first_alike, key, i + 1);
    }
    for (size_t i = 0; i < after->count; i++) {
        uint64_t key = pairs->how[i] ? 0 : key_of(&after->rows[i].op, rule, &scratch);
        uint32_t found = idmap_get(&first_alike, key) - 1;

        if (found < before->count) {
            pairs->before_of[i] = found;
            pairs->how[i] = rule->how;
            pairs->is_paired[found] = true;
            idmap_put(&first_alike, key, next_alike[found]);
        }
    }
    idmap_free(&first_alike);
    arena_free(&scratch);
    free(next_alike);
}

struct op_pairs op_pairs_find(const struct op_table *before, const struct op_table *after, struct arena *arena)
{
    struct op_pairs pairs = {arena_new(arena, uint32_t, after->count), arena_new(arena, const char *, after->count),
                             arena_new(arena, bool, before->count)};

    for (uint32_t i = 0; i < after->count; i++) {
        pairs.before_of[i] = before == after ? i : NONE;
        pairs.how[i] = before == after ? "same op" : NULL;
        if (before == after)
            pairs.is_paired[i] = true;
    }
    for (size_t i = 0; before != after && i < COUNT(rules); i++)
        apply(&pairs, &rules[i], before, after);
    return pairs;
}
