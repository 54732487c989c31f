#include "load/torch/operators.h"

#include <assert.h>
#include <ctype.h>
#include <pthread.h>

#include "base/intern.h"
#include "base/text.h"
#include "names/kernels.h"

enum { SLOTS = 1024 };

/* Every operator event of a trace is looked up, so the rules' names are hashed once. */
static struct slot {
    struct slice name;
    bool is_aten;
    const struct torch_rule *rule;
} slots[SLOTS];

static struct slot *slot_of(struct slice name, bool is_aten)
{
    size_t at = hash_bytes(name.start, name.length) % SLOTS;

    while (slots[at].rule && (slots[at].is_aten != is_aten || slots[at].name.length != name.length ||
                              memcmp(slots[at].name.start, name.start, name.length) != 0))
        at = (at + 1) % SLOTS;
    return &slots[at];
}

static void index_rules(void)
{
    const struct torch_rule *const lists[] = {matmul_rules, convolution_rules, attention_rules, memory_rules};

    for (size_t i = 0; i < COUNT(lists); i++) {
        for (const struct torch_rule *rule = lists[i]; rule->names; rule++) {
            for (const char *at = rule->names; *at; at += strcspn(at, " "), at += *at == ' ') {
                bool is_aten = !starts_with(at, "*::");
                const char *start = is_aten ? at : at + strlen("*::");
                struct slice name = {start, strcspn(start, " ")};

                assert(!slot_of(name, is_aten)->rule);
                *slot_of(name, is_aten) = (struct slot){name, is_aten, rule};
            }
        }
    }
}

static const struct torch_rule *rule_for(struct slice name)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    const char *mark = memchr(name.start, ':', name.length), *end = name.start + name.length;

    if (!mark || end - mark < 3 || mark[1] != ':')
        return NULL;

    bool is_aten = mark - name.start == 4 && memcmp(name.start, "aten", 4) == 0;
    const char *start = mark + 2, *stem_end = end;

    /* A form in place ends in "_", and SGLang's wrappers in "_<number>". */
    while (stem_end > start && isdigit((unsigned char)stem_end[-1]))
        stem_end--;
    end = stem_end > start && stem_end[-1] == '_' ? stem_end - 1 : end;
    pthread_once(&once, index_rules);
    return slot_of((struct slice){start, (size_t)(end - start)}, is_aten)->rule;
}

bool torch_has_cost(struct slice name)
{
    return rule_for(name);
}

bool torch_owns_all(struct slice name)
{
    const struct torch_rule *rule = rule_for(name);

    return rule && rule->owns_all;
}

/* Work that moves nothing is work whose tensors were not recorded. */
static struct cost cost_of(const struct torch_call *call)
{
    if (!(call->flops >= 0 && call->read >= 0 && call->written >= 0 && call->read + call->written > 0) ||
        !isfinite(call->flops + call->read + call->written))
        return (struct cost){0};
    return (struct cost){.flops = call->flops,
                         .scaled_flops = call->flops,
                         .bytes = call->read + call->written,
                         .traffic[MEMORY_HBM] = {call->read, call->written},
                         .basis = COST_COMPUTED,
                         .precision = call->precision,
                         .matmul = call->matmul};
}

/* Without its tensors' types, a call has FLOPs, but neither bytes nor a precision. */
static struct cost arithmetic_of(const struct torch_call *call)
{
    if (!(call->flops > 0 && isfinite(call->flops)))
        return (struct cost){0};
    return (struct cost){
        .flops = call->flops, .scaled_flops = call->flops, .basis = COST_ESTIMATE, .matmul = call->matmul};
}

/* The first two, or of a list the first two members. */
static const char *operands_text(const struct torch_arguments *in, const struct torch_rule *rule, struct arena *arena)
{
    bool is_list = tensor_in_list(in, rule->first, 0).rank;
    const char *text = "";

    for (size_t i = 0; i < 2; i++) {
        struct tensor operand = is_list ? tensor_in_list(in, rule->first, i) : tensor_at(in, rule->first + i);

        if (operand.rank)
            text = arena_printf(arena, "%s%s%s", text, *text ? "x" : " ", tensor_sizes_text(operand, arena));
    }
    return text;
}

/* On the CPU the operators inside one are ops too, and would be counted twice. A driver's copy is a transfer, which
 * need not go at the speed of the device's memory. */
static bool has_own_work(const struct torch_rule *rule, const char *kernel)
{
    return rule->owns_all || (kernel && copy_direction(kernel) == DIRECTION_NONE);
}

struct torch_facts torch_facts_of(const char *name, struct torch_inputs inputs, const char *kernel, struct arena *arena)
{
    const struct torch_rule *rule = inputs.dimensions ? rule_for(slice_of(name)) : NULL;
    struct torch_facts facts = {.shape = "", .operands = ""};

    if (!rule || !has_own_work(rule, kernel))
        return facts;

    struct torch_arguments arguments = torch_arguments_parse(inputs);
    struct torch_type type = tensor_at(&arguments, rule->first).type;
    struct torch_call call = {&arguments, kernel, ends_with(name, "_"), .flops = NAN,
                              .precision = type.kind == KIND_REAL && type.bits > 32 ? PRECISION_FP64 : PRECISION_FP32};

    rule->cost(&call, rule);
    facts.cost = inputs.types || !rule->owns_all ? cost_of(&call) : arithmetic_of(&call);
    facts.paged = call.paged;
    facts.operands = operands_text(&arguments, rule, arena);
    if (facts.cost.basis != COST_UNKNOWN && call.result.type.name)
        facts.shape = arena_printf(arena, "%s%s", call.result.type.name, tensor_sizes_text(call.result, arena));
    torch_arguments_free(&arguments);
    return facts;
}

/* New tokens see all that came before them; among themselves, a prefill's see half. */
struct cost paged_attention_cost(const struct paged_attention *attention, const struct serving_step *step)
{
    double pairs = step->prefill.query_key_pairs - step->prefill.query_pairs / 2 + step->decode.query_key_pairs;
    double keys = step->prefill.keys + step->decode.keys;
    struct cost cost = cost_of(&(struct torch_call){
        .flops = 4 * attention->heads * attention->width * pairs,
        .read = 2 * attention->key_heads * attention->width * attention->element_bytes * keys + attention->query_bytes,
        .written = attention->query_bytes});

    cost.basis = MIN(cost.basis, COST_ESTIMATE);
    return cost;
}

const char *torch_type_name(const char *type)
{
    return torch_type_named(type).name;
}

double torch_first_elements(const char *dimensions)
{
    struct torch_arguments arguments = torch_arguments_parse((struct torch_inputs){.dimensions = dimensions});
    struct tensor first = tensor_at(&arguments, 0);

    torch_arguments_free(&arguments);
    return first.rank ? tensor_elements(first) : NAN;
}
