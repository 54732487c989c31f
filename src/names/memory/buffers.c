#include "names/memory/buffers.h"

#include "base/text.h"
#include "names/fits.h"
#include "names/sources.h"

const char *const buffer_role_names[BUFFER_ROLES] = {"unknown", "parameter", "optimizer", "cache",      "constant",
                                                     "input",   "output",    "gradient",  "activation", "temporary"};

#define MODULE_PY "*torch/nn/modules/module.py"

/* The strongest first. A user's own optimizer is called through torch/optim/ too, and so is the model under LBFGS. */
/* clang-format off */
static const struct {
    enum buffer_role role;
    const char *files, *functions; /* NULL for any */
} frame_rules[] = {
    {BUFFER_OPTIMIZER,  "*torch/optim/*",               NULL},
    {BUFFER_GRADIENT,   NULL,                           "*torch::autograd::Engine::*"},
    {BUFFER_PARAMETER,  MODULE_PY,                      "_apply"},
    {BUFFER_PARAMETER,  "*torch/nn/modules/*",          "__init__"},
    {BUFFER_CACHE,      "*transformers/cache_utils.py", NULL},
    {BUFFER_CACHE,      NULL,                           "*allocate_kv_cache*|initialize_kv_cache*"},
    {BUFFER_ACTIVATION, MODULE_PY,                      "_call_impl"},
};

static const struct {
    enum buffer_role role;
    const char *names;
} event_rules[] = {
    {BUFFER_OPTIMIZER,  "Optimizer.step#*"},
    {BUFFER_GRADIENT,   "autograd::engine::evaluate_function*"},
    {BUFFER_ACTIVATION, "nn.Module: *"},
};

/* The first that fits. An optimizer's state often has "params" in its path too. */
static const struct {
    enum buffer_role role;
    const char *paths;
} argument_rules[] = {
    {BUFFER_OPTIMIZER, "(?i)*opt_state*|*optimizer*"},
    {BUFFER_OPTIMIZER, "mu|mu[*|mu.*|*.mu|*.mu[*|*.mu.*|*'mu'*|*'mu\\'*"},
    {BUFFER_OPTIMIZER, "nu|nu[*|nu.*|*.nu|*.nu[*|*.nu.*|*'nu'*|*'nu\\'*"},
    {BUFFER_CACHE,     "(?i)*cache*"},
    {BUFFER_PARAMETER, "(?i)*param*|*weight*|*kernel*"},
};
/* clang-format on */

struct role_claim role_of_frame(const char *file, const char *function)
{
    for (size_t i = 0; i < COUNT(frame_rules); i++)
        if ((!frame_rules[i].files || name_fits(file, frame_rules[i].files)) &&
            (!frame_rules[i].functions || name_fits(function, frame_rules[i].functions)))
            return (struct role_claim){(int)(COUNT(frame_rules) - i), frame_rules[i].role};
    return (struct role_claim){0, BUFFER_UNKNOWN};
}

struct role_claim role_of_event(const char *name)
{
    for (size_t i = 0; i < COUNT(event_rules); i++)
        if (name_fits(name, event_rules[i].names))
            return (struct role_claim){(int)(COUNT(event_rules) - i), event_rules[i].role};
    return (struct role_claim){0, BUFFER_UNKNOWN};
}

bool frame_is_native(const char *file)
{
    return !*file || name_fits(file, "??|*.cpp|*.cc|*.cxx|*.c|*.h|*.hpp|*.cu|*.cuh|*.hip|*.S|*.so|*.so.*|*.inc|*.tcc|"
                                     "*/include/c++/*|<unwind unsupported>|<unknown>");
}

bool frame_is_plumbing(const char *file, const char *function)
{
    return name_fits(file, MODULE_PY) && name_fits(function, "_call_impl|_wrapped_call_impl|inner");
}

struct slice autograd_node_of(const char *function)
{
    const char *end = strstr(function, "::apply("), *start = end;

    while (start && start > function && !strchr(": ", start[-1]))
        start--;
    if (!end || !strstr(function, "torch::autograd::") || starts_with(start, "PyNode"))
        return (struct slice){0};
    return (struct slice){start, (size_t)(end - start)};
}

const char *stack_owner(const char *stack, struct arena *arena)
{
    const char *source = user_source("", stack, arena), *frame = stack;

    while (*frame && !(starts_with(frame, source) && (!*source || strchr(" :", frame[strlen(source)]))))
        frame += strcspn(frame, "\n"), frame += *frame == '\n';
    if (!*frame)
        return NULL;
    frame += base_name(source) - source;
    return arena_text(arena, frame, strcspn(frame, "\n"));
}

enum buffer_role role_of_argument(const char *path, bool is_donated)
{
    /* These are the names of arguments that have none. */
    if (!*path || name_fits(path, "param.*|Arg_*|XLA_Args*|args[*|args_flat*|flat_args*"))
        return BUFFER_UNKNOWN;
    for (size_t i = 0; i < COUNT(argument_rules); i++)
        if (name_fits(path, argument_rules[i].paths))
            return argument_rules[i].role;
    return is_donated ? BUFFER_UNKNOWN : BUFFER_INPUT;
}

enum buffer_role role_of_temporary(const char *provenance, bool has_parameters_shape)
{
    if (strstr(provenance, "transpose("))
        return has_parameters_shape ? BUFFER_GRADIENT : BUFFER_TEMPORARY;
    return strstr(provenance, "jvp(") ? BUFFER_ACTIVATION : BUFFER_TEMPORARY;
}

bool tells_of_logits(const char *text)
{
    return name_fits(text,
                     "(?i)*cross_entropy*|*crossentropy*|*lm_head*|*logits_dense*|*compute_logits*|*CausalLMLoss*");
}

bool tells_of_vocabulary(const char *path)
{
    return name_fits(path, "(?i)*embed*|*lm_head*|*logits*|*wte*") && !name_fits(path, "(?i)*pos*|*patch*");
}
