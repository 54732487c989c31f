#include "names/serving.h"

#include <ctype.h>
#include <stdlib.h>

#include "base/alloc.h"
#include "base/text.h"
#include "names/fits.h"

static const struct serving_lengths no_lengths = {NAN, NAN, NAN};

/* The number just after the first such label that has one; NAN if there is none. */
static double number_after(const char *text, const char *label)
{
    for (const char *at = text; (at = strstr(at, label)); at++)
        if (isdigit((unsigned char)at[strlen(label)]))
            return (double)strtoll(at + strlen(label), NULL, 10);
    return NAN;
}

static double number_before(const char *text, const char *label)
{
    const char *end = strstr(text, label), *start = end;

    while (start && start > text && isdigit((unsigned char)start[-1]))
        start--;
    return start == end ? NAN : (double)strtoll(start, NULL, 10);
}

static int64_t count_of(double number)
{
    return isnan(number) ? UNKNOWN : round_capped(number);
}

static bool take_counts(struct serving_step *step, double prefilling, double decoding, double tokens)
{
    if (prefilling > 0)
        step->phase = decoding > 0 ? SERVING_MIXED : SERVING_PREFILL;
    else if (decoding > 0)
        step->phase = SERVING_DECODE;
    step->batch_size = count_of(prefilling + decoding);
    step->tokens = count_of(tokens);
    return !isnan(prefilling + decoding);
}

/* From "9(8155)" or "9(sq8155sk8430sqsq7475785sqsk7671310)". Returns the tokens. */
static double take_bracket(const char *text, struct serving_lengths *lengths)
{
    char inside[128];

    text += strspn(text, "0123456789");
    snprintf(inside, sizeof inside, "%.*s", (int)MIN(strcspn(text, ")"), sizeof inside - 1), text);
    if (!starts_with(inside, "(sq"))
        return *inside == '(' ? number_after(inside, "(") : NAN;
    *lengths = (struct serving_lengths){number_after(inside, "sk"), number_after(inside, "sqsq"),
                                        number_after(inside, "sqsk")};
    return number_after(inside, "(sq");
}

/* "execute_context_2(300)_generation_8(8)", perhaps with the tokens after "execute_". */
static bool parse_vllm(const char *name, struct serving_step *step)
{
    const char *prefill = strstr(name, "_context_"), *decode = strstr(name, "_generation_");

    /* "execute_new_2_cached_8" has no tokens. A cached sequence is taken to decode, though it may still be in prefill.
     */
    if (!prefill || !decode)
        return take_counts(step, number_after(name, "execute_new_"), number_after(name, "_cached_"), NAN);

    double tokens = take_bracket(prefill + strlen("_context_"), &step->prefill) +
                    take_bracket(decode + strlen("_generation_"), &step->decode);

    return take_counts(step, number_after(prefill, "_context_"), number_after(decode, "_generation_"), tokens);
}

/* "step[EXTEND bs=2 toks=300]", and if patched "c_sk=300" and so on. Only the phases that it has are given. */
static bool parse_sglang(const char *name, struct serving_step *step)
{
    struct serving_lengths prefill = {number_after(name, "c_sk="), number_after(name, "c_sqsq="),
                                      number_after(name, "c_sqsk=")};
    struct serving_lengths decode = {number_after(name, "g_sk="), number_after(name, "g_sqsq="),
                                     number_after(name, "g_sqsk=")};
    double new_tokens = fmax(number_after(name, "c_sq="), 0) + fmax(number_after(name, "g_sq="), 0);

    if (name_fits(name, "step[DECODE *|step[TARGET_VERIFY *"))
        step->phase = SERVING_DECODE;
    else if (name_fits(name, "step[EXTEND *|step[SPLIT_PREFILL *"))
        step->phase = SERVING_PREFILL;
    else if (starts_with(name, "step[MIXED "))
        step->phase = SERVING_MIXED;
    step->batch_size = count_of(number_after(name, " bs="));
    step->tokens = count_of(new_tokens > 0 ? new_tokens : number_after(name, " toks="));
    if (step->tokens == UNKNOWN && starts_with(name, "step[DECODE "))
        step->tokens = step->batch_size;
    if (!isnan(prefill.keys) || !isnan(decode.keys)) {
        step->prefill = isnan(prefill.keys) ? (struct serving_lengths){0} : prefill;
        step->decode = isnan(decode.keys) ? (struct serving_lengths){0} : decode;
    }
    return step->batch_size != UNKNOWN;
}

/* "decode[bs=30/32 tok=30 ...]", where 32 is the padded size. */
static bool parse_atom(const char *name, struct serving_step *step)
{
    step->phase = starts_with(name, "prefill") ? SERVING_PREFILL : SERVING_DECODE;
    step->batch_size = count_of(number_after(name, "[bs="));
    step->tokens = count_of(number_after(name, " tok="));
    return step->batch_size != UNKNOWN;
}

/* "[Executor] _forward_step 7: 2 ctx reqs, 300 ctx tokens, 8 gen reqs"; older ones have no tokens. */
static bool parse_tensorrt(const char *name, struct serving_step *step)
{
    double prefilling = number_before(name, " ctx reqs"), decoding = number_before(name, " gen reqs");

    return take_counts(step, prefilling, decoding,
                       (prefilling > 0 ? number_before(name, " ctx tokens") : 0) + decoding);
}

const char *serving_phase_name(enum serving_phase phase)
{
    static const char *const names[] = {NULL, "prefill", "decode", "mixed"};

    return names[phase];
}

bool serving_step_parse(const char *name, struct serving_step *step)
{
    static const struct {
        const char *names;
        bool (*parse)(const char *name, struct serving_step *step);
    } servers[] = {{"execute_*", parse_vllm},
                   {"step[*", parse_sglang},
                   {"prefill[*|decode[*", parse_atom},
                   {"[Executor] _forward_step*", parse_tensorrt}};

    *step = (struct serving_step){SERVING_UNKNOWN, UNKNOWN, UNKNOWN, no_lengths, no_lengths};
    for (size_t i = 0; i < COUNT(servers); i++)
        if (name_fits(name, servers[i].names))
            return servers[i].parse(name, step);
    return false;
}
