#include "names/sources.h"

#include <ctype.h>

#include "base/text.h"
#include "names/fits.h"

/* The most telling first. */
enum owner { OWNER_USER, OWNER_PACKAGE, OWNER_FRAMEWORK, OWNER_NONE };

/* The first row that fits the file decides. Recent PyTorch strips the directory of packages from its frames. A model
 * that lives in one then counts as the user's, as it should: their one call of it would say nothing. */
/* clang-format off */
static const struct {
    enum owner owner;
    const char *files;
} owners[] = {
    {OWNER_FRAMEWORK, "torch/*|*/torch/*|*-packages/jax/*|*-packages/jaxlib/*|*-packages/tensorflow/*"},
    {OWNER_PACKAGE,   "*/site-packages/*|*/dist-packages/*|site-packages/*|dist-packages/*"},
    {OWNER_FRAMEWORK, "*/lib/python3*|*/lib64/python3*|<frozen*"}, /* Python's own */
    {OWNER_PACKAGE,   "*/torchinductor_*"},                        /* generated */
    {OWNER_USER,      "*.py"},
    {OWNER_PACKAGE,   "*/bin/*"},                                  /* the script that starts a package, such as vllm */
};
/* clang-format on */

/* The length of the file's name; that of the frame if it has no line. */
static size_t file_length(struct slice frame)
{
    for (size_t i = 0; i + 1 < frame.length; i++)
        if (frame.start[i] == ':' && isdigit((unsigned char)frame.start[i + 1]))
            return i;
    return frame.length;
}

static enum owner owner_of(struct slice frame)
{
    char file[1024];

    snprintf(file, sizeof file, "%.*s", (int)MIN(file_length(frame), sizeof file - 1), frame.start);
    for (size_t i = 0; i < COUNT(owners); i++)
        if (name_fits(file, owners[i].files))
            return owners[i].owner;
    return OWNER_USER;
}

bool frame_is_library(struct slice frame)
{
    return owner_of(frame) != OWNER_USER;
}

const char *user_source(const char *stated, const char *stack, struct arena *arena)
{
    enum owner best = *stated && *stack ? owner_of(slice_of(stated)) : OWNER_NONE;
    struct slice found = {0};

    for (const char *at = stack; *at && best != OWNER_USER; at += strcspn(at, "\n"), at += *at == '\n') {
        struct slice frame = {at, strcspn(at, "\n")};
        size_t length = file_length(frame);
        enum owner owner = length < frame.length ? owner_of(frame) : OWNER_NONE;

        if (owner < best) {
            best = owner;
            found = (struct slice){at, length + 1 + strspn(at + length + 1, "0123456789")};
        }
    }
    return found.length ? arena_text(arena, found.start, found.length) : stated;
}

const char *frame_short_name(const char *name)
{
    const char *start = strstr(name, ".py(");

    start = start ? start : strstr(name, ".py:");
    if (!start || memchr(name, ' ', (size_t)(start - name)))
        return name;
    while (start > name && start[-1] != '/')
        start--;
    return start;
}
