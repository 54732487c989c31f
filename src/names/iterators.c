#include "names/iterators.h"

#include "base/alloc.h"
#include "base/text.h"
#include "names/fits.h"
#include "names/kernels.h"
#include "names/scopes.h"

static const struct iterator_kind kinds[] = {
    {"TFRecord|TextLine|FixedLengthRecord|SSTable|RecordIO|LMDB|ArrayRecord",
     .advice = "read files in parallel (interleave with num_parallel_calls), keep them near the host, or cache()"},
    {"TensorSlice|FromTensor|Generator",
     .advice = "the source is slow: store the data in files that tf.data reads itself"},
    {"DataService", .advice = "add workers to the tf.data service, or put them nearer", .is_async = true},
    {"ReverbDataset|ReverbEpisodeDataset|Courier", .advice = "the remote source is slow: fetch from it in parallel"},
    {"Map", .advice = "pass num_parallel_calls=tf.data.AUTOTUNE to map(), or batch first and map whole batches"},
    {"Interleave", .advice = "pass num_parallel_calls=tf.data.AUTOTUNE to interleave()"},
    {"Filter|Batch|PaddedBatch|Unbatch|FlatMap|Shuffle",
     .advice = "it runs in sequence: do it ahead of time, or in an interleave"},
    {"ParallelMap|MapAndBatch|ParallelInterleave|ParallelBatch|ParseExample",
     .advice = "make its function cheaper, cache() after it, or give it more cores, as it is parallel already",
     .is_async = true},
    {"LegacyParallelInterleave", .is_async = true},
    {"Prefetch", .is_async = true, .prefetches = true, .only_hands_over = true},
    {"Root|Model", .only_hands_over = true},
};

/* As tracers and saved results name the stages, in the category of an op that has nothing else. */
static const char *const stages[INPUT_CLASSES] = {"(?i)enqueue", "(?i)read", NULL, "(?i)preprocessing", "(?i)unknown"};

static const char reads_files[] = "*::TFRecord|*::TextLine|*::FixedLengthRecord|*::SSTable|*::RecordIO|*::ArrayRecord";
static const char reads_ahead[] = "*::MemoryReader*|*::MemoryWriter*|*::Interleave*|*::Prefetch*|*::ParallelMap*";

bool op_is_iterator(const struct op *op)
{
    return equals(op->category, "Dataset");
}

const struct iterator_kind *iterator_kind_of(const char *name)
{
    static const struct iterator_kind unknown = {0};
    char stem[64];
    size_t length = strlen(name);

    snprintf(stem, sizeof stem, "%.*s", (int)(length - (length > 2 && name[length - 2] == 'V' ? 2 : 0)), name);
    for (size_t i = 0; i < COUNT(kinds); i++)
        if (name_fits(stem, kinds[i].names))
            return &kinds[i];
    return &unknown;
}

int64_t iterator_depth(const char *long_name)
{
    int64_t depth = -1;

    for (struct slice part; (long_name = chain_next(long_name, &part));)
        depth++;
    return depth;
}

bool iterator_feeds_device(const char *long_name)
{
    return equals(long_name, "Iterator::Prefetch::Generator");
}

bool pipeline_feeds_device(const char *name)
{
    return starts_with(name, "Device");
}

bool produces_element(const char *name)
{
    return ends_with(name, "Produce");
}

enum input_class input_class_of(const struct op *op)
{
    for (enum input_class group = 0; !*op->provenance && !*op->program && group < INPUT_CLASSES; group++)
        if (name_fits(op->category, stages[group]))
            return group;
    if (starts_with(op->category, "InfeedEnqueue") || copy_direction(op->category) == DIRECTION_TO_DEVICE)
        return INPUT_ENQUEUE;
    if (!op_is_iterator(op))
        return INPUT_CLASSES;
    if (!name_fits(op->name, reads_files))
        return INPUT_PREPROCESSING;
    return name_fits(op->name, reads_ahead) ? INPUT_ADVANCED_READ : INPUT_DEMANDED_READ;
}
