#include "names/scopes.h"

#include "base/alloc.h"
#include "base/text.h"
#include "names/fits.h"
#include "names/kernels.h"

#define LOWER "abcdefghijklmnopqrstuvwxyz"
#define UPPER "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define DIGITS "0123456789"

/* The first that fits applies. */
static const struct {
    enum pass pass;
    const char *provenances, *names;
} passes[] = {
    {PASS_RECOMPUTATION, "*rematted_computation*", "*.remat*"},
    {PASS_BACKWARD, "*transpose(*|*gradient_tape/*|gradients*|*/gradients*", NULL},
    {PASS_FORWARD, "*jvp(*", NULL},
};

static const char transforms[] = "jvp(*|transpose(*|vmap(*|remat(*|checkpoint(*";
static const char plumbing[] =
    "jit(main)|checkpoint|remat|rematted_computation|closed_call|gradient_tape|gradients|while|body";
static const char outermost_plumbing[] = "jit(*|pjit(*";
static const char layers[] = "(?i)*layer*|*block*";

/* The length of the word that the text starts with. */
static size_t word_length(struct slice text, const char *first, const char *others)
{
    if (!text.length || !strchr(first, text.start[0]))
        return 0;
    return MIN(1 + strspn(text.start + 1, others), text.length);
}

static bool is_word(struct slice text, const char *first, const char *others)
{
    return text.length && word_length(text, first, others) == text.length;
}

/* With no type given, the last part of the name stands for it, less a trailing _<number>. */
static struct slice implied_type(struct slice name)
{
    struct slice type = name;

    for (struct slice part; path_next(&name, &part);)
        type = part;
    size_t length = type.length;
    while (length && strchr(DIGITS, type.start[length - 1]))
        length--;
    if (length > 1 && length < type.length && type.start[length - 1] == '_')
        type.length = length - 1;
    return type;
}

static struct framework_op parse_copy(const char *text)
{
    const char *type = copy_type(text);

    return (struct framework_op){type ? FRAMEWORK_COPY : FRAMEWORK_UNKNOWN, slice_of(text), slice_of(type ? type : "")};
}

struct framework_op framework_op_parse(const char *text)
{
    const char *colon = strchr(text, ':');

    if (!colon)
        return parse_copy(text);
    struct slice left = {text, (size_t)(colon - text)}, right = slice_of(colon + 1);
    if (starts_with(text, "Iterator:"))
        return (struct framework_op){FRAMEWORK_DATASET, slice_of(text), slice_of("Dataset")};
    if (is_word(right, UPPER "_", UPPER LOWER DIGITS "_") &&
        is_word(left, UPPER LOWER DIGITS ".", UPPER LOWER DIGITS "_./>-"))
        return (struct framework_op){FRAMEWORK_TENSORFLOW, left, right};
    struct slice type = right.length ? right : implied_type(left);
    size_t word = word_length(type, LOWER "_", LOWER DIGITS "_");
    if (word && (word == type.length || (type.start[word] == '[' && type.start[type.length - 1] == ']')))
        return (struct framework_op){FRAMEWORK_JAX, left, {type.start, word}};
    if (!right.length)
        return (struct framework_op){FRAMEWORK_TENSORFLOW, left, type};
    return (struct framework_op){FRAMEWORK_UNKNOWN, slice_of(text), slice_of("")};
}

bool path_next(struct slice *path, struct slice *part)
{
    size_t length = 0;

    for (; path->length && *path->start == '/'; path->length--)
        path->start++;
    for (int open = 0; length < path->length && (open > 0 || path->start[length] != '/'); length++) {
        char c = path->start[length];

        open += (c == '(' || c == '[') - (c == ')' || c == ']');
    }
    *part = (struct slice){path->start, length};
    *path = (struct slice){path->start + length, path->length - length};
    return length > 0;
}

/* Only the start of a long scope is tried. */
static bool scope_fits(struct slice scope, const char *pattern)
{
    char word[32] = "";

    memcpy(word, scope.start, MIN(scope.length, sizeof word - 1));
    return name_fits(word, pattern);
}

bool scope_unwrap(struct slice scope, struct slice *inside)
{
    if (!scope_fits(scope, transforms) || scope.start[scope.length - 1] != ')')
        return false;

    size_t opening = strcspn(scope.start, "(") + 1;

    *inside = (struct slice){scope.start + opening, scope.length - opening - 1};
    return true;
}

bool scope_is_plumbing(struct slice scope, bool is_outermost)
{
    return scope_fits(scope, plumbing) || (is_outermost && scope_fits(scope, outermost_plumbing));
}

bool scope_is_layer(const char *stem)
{
    return name_fits(stem, layers);
}

enum pass marked_pass(const struct op *op)
{
    for (size_t i = 0; i < COUNT(passes); i++)
        if (name_fits(op->provenance, passes[i].provenances) || name_fits(op->name, passes[i].names))
            return passes[i].pass;
    return PASS_UNMARKED;
}

bool differentiated_scope(const char *provenance, struct slice *scope)
{
    const char *marker = strstr(provenance, "gradient");
    struct slice rest = slice_of(marker ? marker : "");
    bool is_backward = false;

    for (size_t i = 0; marker && i < COUNT(passes); i++)
        is_backward |= passes[i].pass == PASS_BACKWARD && name_fits(provenance, passes[i].provenances);
    path_next(&rest, scope);
    return is_backward && path_next(&rest, scope);
}

bool op_is_operator(const struct op *op)
{
    return name_fits(op->category, "*::*");
}

const char *chain_next(const char *chain, struct slice *first)
{
    const char *end = strstr(chain, "::");

    *first = (struct slice){chain, end ? (size_t)(end - chain) : strlen(chain)};
    return end ? end + strlen("::") : NULL;
}

const char *chain_last(const char *chain)
{
    struct slice part;

    while ((chain = chain_next(chain, &part)))
        continue;
    return part.start;
}
