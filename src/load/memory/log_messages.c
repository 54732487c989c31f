#include "load/memory/log_messages.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/text.h"
#include "load/memory/log_lines.h"

/* Those of PyTorch's message by which its figures are found. */
#define TORCH_WORDS                                                                                                    \
    "memory Tried to allocate bytes KiB MiB GiB GPU total capacity capacty of is free allowed allocated by PyTorch "   \
    "reserved but unallocated already in cached"

enum { LONGEST_STATEMENT = 600 };

bool may_tell_of_failure(const char *line)
{
    return strstr(line, "ut of memory") || strstr(line, "That was not possible") ||
           strstr(line, "OOM when allocating") || strstr(line, "DefaultCPUAllocator");
}

bool torch_message_goes_on(const char *line)
{
    return (strstr(line, "CUDA out of memory") || strstr(line, "HIP out of memory")) &&
           !strstr(line, "but unallocated") && !strstr(line, "reserved in total") && !strstr(line, " cached)");
}

void torch_message_add(struct builder *message, const char *line)
{
    const char *tail = strrchr(message->text.items, ' ') + 1;
    char word[32];

    snprintf(word, sizeof word, "%s%.*s", tail + (*tail == '('), (int)strcspn(line, " ,;)"), line);

    bool is_number = !word[strspn(word, "0123456789.")];

    word[strcspn(word, ".")] = '\0';

    bool is_one_word = is_number || (!ends_with(tail, ".") && is_one_of(word, TORCH_WORDS));

    builder_printf(message, "%s%s", is_one_word || !*line ? "" : " ", line);
}

/* What follows the words, up to one of the ends. NULL if the words are not there. */
static const char *text_after(struct host *host, const char *line, const char *words, const char *ends)
{
    const char *at = strstr(line, words);

    if (!at)
        return NULL;
    at += strlen(words);
    at += strspn(at, " %");
    return intern_text(&host->strings, at, MIN(strcspn(at, ends), LONGEST_STATEMENT));
}

bool parse_warning(struct host *host, const char *line, struct warning *warning)
{
    int64_t bytes = size_after(line, ") ran out of memory trying to allocate");

    if (bytes != UNKNOWN)
        *warning = (struct warning){text_after(host, line, "Allocator (", ")"), bytes};
    return bytes != UNKNOWN;
}

static int64_t either(int64_t first, int64_t second)
{
    return first != UNKNOWN ? first : second;
}

/* The sentences about each process are left out: in a container the job itself appears as another. */
static void parse_torch(struct host *host, const char *line, struct failure *failure)
{
    const char *gpu = strstr(line, "GPU ");
    int64_t idle_bytes = size_before(line, " is reserved by PyTorch but unallocated");

    if (gpu && isdigit((unsigned char)gpu[4]))
        failure->device = intern_text(&host->strings, gpu, 4 + MIN(strspn(gpu + 4, "0123456789"), 4));
    failure->capacity_bytes =
        either(either(size_after(line, "total capacity of"), size_after(line, "total capacty of")),
               size_before(line, " total capacity"));
    failure->free_bytes = either(size_before(line, " is free"), size_before(line, " free;"));
    failure->allowed_bytes = size_before(line, " allowed;");
    failure->allocated_bytes =
        either(size_before(line, " is allocated by PyTorch"), size_before(line, " already allocated"));
    failure->reserved_bytes = size_before(line, " reserved in total");
    idle_bytes = either(idle_bytes, size_before(line, " cached)"));
    if (failure->allocated_bytes != UNKNOWN && idle_bytes != UNKNOWN)
        failure->reserved_bytes = failure->allocated_bytes + idle_bytes;
}

static void parse_tpu_compiler(struct host *host, const char *line, struct failure *failure)
{
    const char *used = strstr(line, ". Used ");

    failure->requested_bytes = size_after(line, ". Used");
    failure->capacity_bytes = used ? size_after(used, " of") : UNKNOWN;
    failure->device = text_after(host, line, "memory space", ". ");
    failure->is_of_program = true;
    /* A kernel's own scratch space has another sentence. */
    if (!used) {
        failure->requested_bytes = size_after(line, "allocation with size");
        failure->capacity_bytes = size_after(line, "and limit");
    }
}

static void parse_tpu_runtime(struct host *host, const char *line, struct failure *failure)
{
    failure->free_bytes = size_after(line, "There are");
    failure->largest_free_bytes = size_after(line, "largest contiguous region of free memory is");
}

static void parse_cpu(struct host *host, const char *line, struct failure *failure)
{
    failure->device = "CPU";
}

/* clang-format off */
static const struct {
    enum framework framework;
    const char *words; /* the size that was asked for follows them, unless parse() finds it elsewhere */
    void (*parse)(struct host *host, const char *line, struct failure *failure);
} messages[] = {
    {IN_PYTORCH, "out of memory. Tried to allocate",       parse_torch},
    {IN_PYTORCH, "you tried to allocate",                  parse_cpu},
    {IN_XLA,     "Out of memory while trying to allocate", NULL},
    {IN_XLA,     "Out of memory allocating",               parse_cpu},
    {IN_XLA,     "Ran out of memory in memory space",      parse_tpu_compiler},
    {IN_XLA,     "Attempting to allocate",                 parse_tpu_runtime},
    {IN_XLA,     "Attempting to reserve",                  parse_tpu_runtime},
    {IN_XLA,     "OOM when allocating tensor",             NULL},
};
/* clang-format on */

bool parse_failure(struct host *host, const char *line, struct warning last, struct failure *failure)
{
    for (size_t i = 0; i < COUNT(messages); i++) {
        const char *at = strstr(line, messages[i].words);

        if (!at)
            continue;
        *failure = failure_blank(messages[i].framework, size_after(at, messages[i].words));
        failure->stated = intern_text(&host->strings, at, strnlen(at, LONGEST_STATEMENT));
        if (messages[i].parse) {
            messages[i].parse(host, at, failure);
        } else if (last.device) {
            /* TensorFlow's message has a shape in place of a size. The warning's size is rounded. */
            failure->requested_bytes = either(failure->requested_bytes, last.bytes);
            failure->device = llabs(failure->requested_bytes - last.bytes) <= last.bytes / 100 ? last.device : NULL;
        }
        return failure->requested_bytes != UNKNOWN || strstr(at, "with shape[") || strstr(at, "more than 1EB");
    }
    return false;
}

static void parse_buffer_line(struct host *host, const char *line, struct buffer *buffer)
{
    const char *text;

    if (strstr(line, "Operator:")) {
        const char *file = text_after(host, line, "source_file=\"", "\"");
        const char *number = text_after(host, line, "source_line=", " ");

        text = text_after(host, line, "op_name=\"", "\"");
        buffer->op.provenance = text ? text : "";
        buffer->op.source = file && number ? arena_printf(&host->arena, "%s:%s", file, number) : "";
    } else if ((text = text_after(host, line, "Entry Parameter Subshape:", " "))) {
        buffer->op.shape = text;
        buffer->name = buffer->op.name = "parameter";
        buffer->group = "Parameter";
        buffer->is_argument = true;
    } else if ((text = text_after(host, line, "Shape:", " "))) {
        buffer->op.shape = text;
    } else if ((text = text_after(host, line, "XLA Label:", " ")) ||
               (text = text_after(host, line, "XLA label:", " "))) {
        buffer->name = buffer->op.name = text;
    } else if (size_after(line, "Unpadded size:") != UNKNOWN) {
        buffer->unpadded_bytes = MIN(size_after(line, "Unpadded size:"), buffer->bytes);
        buffer->padding_bytes = buffer->bytes - buffer->unpadded_bytes;
    }
}

bool parse_listing_line(struct host *host, const char *line, struct buffer_listing *listing)
{
    int64_t total = either(size_after(line, "total allocation:"), size_after(line, " usage >="));
    int64_t arguments = either(size_after(line, "parameter allocation:"), size_after(line, "arguments "));
    int64_t padded = size_after(line, " Padded ("), unpadded = size_after(line, "Unpadded (");
    int64_t size = size_after(line, "Size:");

    /* A second total starts the same listing again. */
    listing->is_closed |= total != UNKNOWN && listing->buffers.count;
    if (listing->is_closed)
        return false;
    /* Before the last buffer's end, it is from another process that prints the same listing. */
    if (size != UNKNOWN && listing->is_in_buffer && size == vec_last(&listing->buffers)->bytes)
        return true;
    if (size != UNKNOWN && listing->total_bytes != UNKNOWN) {
        vec_push(&listing->buffers, (struct buffer){op_blank("(unnamed)"), "(unnamed)", "Temporary", size, UNKNOWN,
                                                    UNKNOWN, .lifetime = UNKNOWN});
        listing->is_in_buffer = true;
    } else if (listing->is_in_buffer) {
        listing->is_in_buffer = !strstr(line, "=====");
        parse_buffer_line(host, line, vec_last(&listing->buffers));
    } else if (total != UNKNOWN) {
        listing->total_bytes = total;
    } else if (arguments != UNKNOWN) {
        listing->arguments_bytes = arguments;
    } else if (padded != UNKNOWN && unpadded != UNKNOWN) {
        listing->padding_bytes = MAX(padded - unpadded, 0);
    } else {
        return false;
    }
    return true;
}
