#include "names/short_names.h"

#include <ctype.h>
#include <stdlib.h>

#include "base/builder.h"
#include "base/intern.h"
#include "base/text.h"
#include "names/fits.h"

#define ANONYMOUS "(anonymous namespace)"
#define FUNCTORS "*Functor*|*functor*|*Op|*Ops|*_op|*_kernel*|*Kernel*|*_impl|greater*|less*|equal_to"

/* Functions whose template arguments say what they do. The first argument that fits is taken. */
/* clang-format off */
static const struct {
    const char *functions, *inners, *details;
} wrappers[] = {
    {"*elementwise*|reduce_kernel|EigenMetaKernel*", FUNCTORS, NULL},
    {"multi_tensor_apply_kernel",                           FUNCTORS, "plus|minus|multiplies|divides|maximum|minimum|power*|Sqrt|Abs|Neg|Exp|Log"},
    {"Kernel|Kernel2|device_kernel|kentry|kernel_entry",    "*",      NULL},
    {"trampoline_kernel",                                   "*_config", NULL},
    {"act_and_mul_kernel|activation_kernel",                NULL,     "*silu*|*gelu*|*relu*"},
    {"cunn_SoftMax*",                                       NULL,     "LogSoftMax*"},
};
/* clang-format on */

/* Layers of wrapping that many unlike kernels share. */
static const char generic[] = "gpu_kernel_impl*|BinaryFunctor|AUnaryFunctor|BUnaryFunctor|ReduceOp|TensorAssignOp|"
                              "TensorCwise*|enable_*|gfx*|default_config|true|false";

struct word {
    struct slice text;
    bool is_space;  /* a namespace */
    bool is_called; /* the function that a lambda is in */
};

static size_t identifier_length(const char *at)
{
    size_t length = 0;

    while (isalnum((unsigned char)at[length]) || at[length] == '_')
        length++;
    return length;
}

/* Just past the bracket that closes this one, or at the end of a name that was cut short. */
static const char *past_brackets(const char *at)
{
    for (size_t depth = 0; *at; at++) {
        depth += *at == '<' || *at == '(';
        if ((*at == '>' || *at == ')') && --depth == 0)
            return at + 1;
    }
    return at;
}

/* Parameters and casts are in parentheses, and name only types. */
static bool next_plain_word(const char **cursor, const char *end, struct word *word)
{
    for (const char *at = *cursor; at < end;) {
        size_t length = identifier_length(at);

        if (length && !isdigit((unsigned char)*at)) {
            *cursor = at + length;
            *word =
                (struct word){{at, length}, starts_with(*cursor, "::"), **cursor == '(' && !starts_with(at, "lambda(")};
            return true;
        }
        at = *at == '(' ? past_brackets(at) : at + MAX(length, 1);
    }
    return false;
}

/* The Itanium ABI writes an identifier as its length and its characters. Other digits are in literals ("Li256E"),
 * back references ("S3_", "T0_") and types ("DF16b"). */
static bool next_mangled_word(const char **cursor, const char *end, struct word *word)
{
    static const char digits[] = "0123456789";

    for (const char *at = *cursor; at < end;) {
        size_t count = strspn(at, digits);

        if (!count) {
            bool has_number = (at[0] == 'L' && islower((unsigned char)at[1])) || starts_with(at, "DF");

            at += has_number ? 2 + strspn(at + 2, digits) : 1 + (strchr("ST", *at) ? strspn(at + 1, digits) : 0);
            continue;
        }

        size_t length = strtoul(at, NULL, 10);
        bool is_literal = at[-1] == 'E' && at[count] == 'E';

        at += count;
        if (length && length <= (size_t)(end - at) && !is_literal) {
            *cursor = at + length;
            *word = (struct word){{at, length}, isdigit((unsigned char)**cursor), false};
            return true;
        }
    }
    return false;
}

static bool slice_fits(struct slice slice, const char *pattern)
{
    char text[128];

    snprintf(text, sizeof text, "%.*s", (int)MIN(slice.length, sizeof text), slice.start);
    return name_fits(text, pattern);
}

struct arguments_left {
    const char *at, *end;
    bool (*next)(const char **cursor, const char *end, struct word *word);
};

static struct slice find_word(struct arguments_left *left, const char *pattern, bool or_called)
{
    for (struct word word; pattern && left->next(&left->at, left->end, &word);)
        if (!word.is_space && !slice_fits(word.text, generic) &&
            (slice_fits(word.text, pattern) || (or_called && word.is_called)))
            return word.text;
    return (struct slice){"", 0};
}

static struct arguments_left take_mangled_function(const char *name, struct symbol *symbol)
{
    struct arguments_left left = {name + strlen("_Z"), name + strlen(name), next_mangled_word};
    struct word word = {.is_space = true};

    while (word.is_space && next_mangled_word(&left.at, left.end, &word))
        symbol->function = word.text;
    if (symbol->function.length)
        symbol->spaces = (struct slice){name, (size_t)(symbol->function.start - name)};
    return left;
}

/* The function is the last word outside all brackets before the parameters. A space ends the return type. */
static struct arguments_left take_plain_function(const char *name, struct symbol *symbol)
{
    struct arguments_left left = {name, name, next_plain_word};
    const char *at = name, *start = name;
    struct slice last = {"", 0};

    while (*at && (*at != '(' || starts_with(at, ANONYMOUS))) {
        size_t length = identifier_length(at);

        if (length) {
            last = (struct slice){at, length};
            left.at = left.end = at += length;
        } else if (*at == '<' || *at == '(') {
            left.end = at = past_brackets(at);
        } else if (strchr(" :*&", *at)) {
            start = *at++ == ' ' ? at : start;
        } else {
            return left;
        }
    }
    /* Tracers cut long names, so parameters may be missing. "Memset (Device)" is no function. */
    if (last.length && last.start >= start && (*at || starts_with(name, "void ") || left.end > left.at)) {
        symbol->function = last;
        symbol->spaces = (struct slice){start, (size_t)(last.start - start)};
    }
    return left;
}

struct symbol symbol_parse(const char *name)
{
    struct symbol symbol = {{"", 0}, {"", 0}, {"", 0}, {"", 0}};
    struct arguments_left left = (starts_with(name, "_Z") ? take_mangled_function : take_plain_function)(name, &symbol);

    for (size_t i = 0; symbol.function.length && i < COUNT(wrappers); i++) {
        if (slice_fits(symbol.function, wrappers[i].functions)) {
            symbol.inner = find_word(&left, wrappers[i].inners, true);
            symbol.detail = find_word(&left, wrappers[i].details, false);
            break;
        }
    }
    return symbol;
}

enum { KEPT_HEAD = 23, KEPT_TAIL = 20 };

/* The parts of a generated name that go first: they say who made it or how it was tuned, and not what it does. */
static const char boilerplate[] =
    "execute|kernel|segment|k|off|5x|cublas|cudnn|xmma|tensorop|optimized|indexed|codegen|"
    "implicit|infer|train|nhwckrsc|wmma|fused|unsafe|view|g1|warpgroupsize*|warpsize*|stage*|tensor16x*|align*";
static const char generated_names[] = "_Z*|Cijk_*|Custom_Cijk_*|triton_*|*.kd|*_xmma_*|cutlass*";

static const char *without_boilerplate(const char *name, struct arena *arena)
{
    struct builder out = {0};

    for (const char *at = name; *at; at += *at == '_') {
        const char *part = arena_text(arena, at, strcspn(at, "_"));

        if (*part && !name_fits(part, boilerplate))
            builder_printf(&out, "%s%s", out.text.count ? "_" : "",
                           part + (starts_with(part, "tilesize") ? strlen("tilesize") : 0));
        at += strlen(part);
    }
    return out.text.count ? builder_finish(&out, arena) : name;
}

static bool continues_character(char byte)
{
    return ((unsigned char)byte & 0xc0) == 0x80;
}

/* Names differ most at their ends. A digest stands for the middle, so that those that differ only there stay apart. */
static const char *fitted(const char *name, struct arena *arena)
{
    if (strlen(name) > LONGEST_SHORT_NAME)
        name = without_boilerplate(name, arena);
    if (strlen(name) <= LONGEST_SHORT_NAME)
        return name;

    const char *tail = name + strlen(name) - KEPT_TAIL;
    int head = KEPT_HEAD;

    while (head && continues_character(name[head]))
        head--;
    while (continues_character(*tail))
        tail++;
    return arena_printf(arena, "%.*s~%03x~%s", head, name, (unsigned)(hash_text(name) & 0xfff), tail);
}

/* Tensile names the layouts and the types, then its options, among which is the tile. */
static const char *tensile_name(const char *name, struct arena *arena)
{
    static const char *const marks[] = {"_BH_", "_Bias", "_UserArgs"};
    const char *tile = strstr(name, "_MT"), *options = tile;

    if (!tile)
        return name;
    for (size_t i = 0; i < COUNT(marks); i++)
        options = strstr(name, marks[i]) ? MIN(options, strstr(name, marks[i])) : options;
    name = arena_printf(arena, "%.*s%.*s", (int)(options - name), name, (int)strcspn(tile + 1, "_.") + 1, tile);

    /* The order of each operand's indices, in the letters of BLAS. */
    static const char *const layouts[][2] = {
        {"Cijk_Ailk_Bljk_", "NN"}, {"Cijk_Ailk_Bjlk_", "NT"}, {"Cijk_Alik_Bljk_", "TN"}, {"Cijk_Alik_Bjlk_", "TT"}};

    for (size_t i = 0; i < COUNT(layouts); i++) {
        const char *indices = strstr(name, layouts[i][0]);

        if (indices)
            return arena_printf(arena, "tensile_gemm_%s_%s", layouts[i][1], indices + strlen(layouts[i][0]));
    }
    return name;
}

const char *kernel_short_name(const char *name, struct arena *arena)
{
    struct symbol symbol = symbol_parse(name);
    struct slice main = symbol.inner.length ? symbol.inner : symbol.function;

    if (symbol.detail.length)
        name = arena_printf(arena, "%.*s<%.*s>", (int)main.length, main.start, (int)symbol.detail.length,
                            symbol.detail.start);
    else if (main.length)
        name = arena_text(arena, main.start, main.length);
    else if (name_fits(name, "Cijk_*|Custom_Cijk_*"))
        name = tensile_name(name, arena);
    else if (ends_with(name, ".kd") && !equals(name, ".kd"))
        name = arena_text(arena, name, strlen(name) - strlen(".kd"));
    return fitted(name, arena);
}

/* "jit(f)" and "step(3)" look like functions too, but are short. */
static bool is_function(const char *name)
{
    const char *open = strchr(name, '(');

    if (name_fits(name, "void *|std::enable_if*"))
        return true;
    return open && strlen(name) > LONGEST_SHORT_NAME && name_fits(name, "*)|*[clone .kd]") &&
           (strpbrk(open, "*<") || starts_with(name, "nccl")) && symbol_parse(name).function.length;
}

const char *op_short_name(const char *name, struct arena *arena)
{
    /* TensorFlow's op on a GPU is named after the framework's op and the kernel. PyTorch's operator for a generated
     * kernel has that kernel's name, and then its shapes and its place. */
    const char *start = base_name(name);
    bool is_whole = is_function(start);
    const char *rest = start + strcspn(start, is_whole ? "" : " ,");
    const char *kernel = *rest ? arena_text(arena, start, (size_t)(rest - start)) : start;
    const char *shorter = is_whole || name_fits(kernel, generated_names) ? kernel_short_name(kernel, arena) : kernel;

    return shorter == kernel ? name : arena_printf(arena, "%.*s%s%s", (int)(start - name), name, shorter, rest);
}

/* Where the shapes end, if a module or a line of code follows them; else NULL. */
static const char *after_shapes(const char *shapes)
{
    const char *module = shapes ? strstr(shapes, "] in ") : NULL;

    return module || !shapes ? module : strstr(shapes, "] at ");
}

const char *op_name_without_shapes(const char *name, struct arena *arena)
{
    const char *shapes = strstr(name, " ["), *rest = after_shapes(shapes);

    return rest ? arena_printf(arena, "%.*s%s", (int)(shapes - name), name, rest + 1) : name;
}

bool op_names_differ_only_in_shapes(const char *name, const char *other)
{
    const char *shapes = strstr(name, " ["), *rest = after_shapes(shapes);

    return rest && strncmp(name, other, (size_t)(shapes - name) + 2) == 0 && ends_with(other, rest) &&
           !equals(name, other);
}

const char *provenance_short_name(const char *provenance, struct arena *arena)
{
    size_t length = strlen(provenance) - ends_with(provenance, ":");

    for (const char *at = strchr(provenance, '['); at && provenance[length - 1] == ']'; at = strchr(at + 1, '['))
        if (at[1 + identifier_length(at + 1)] == '=')
            return arena_text(arena, provenance, (size_t)(at - provenance));
    return provenance[length] ? arena_text(arena, provenance, length) : provenance;
}
