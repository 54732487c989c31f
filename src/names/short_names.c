#include "names/short_names.h"

#include "base/builder.h"
#include "base/intern.h"
#include "base/text.h"
#include "names/fits.h"
#include "names/symbols.h"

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
    return arena_printf(arena, "%.*s%.*s", (int)(options - name), name, (int)strcspn(tile + 1, "_.") + 1, tile);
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
