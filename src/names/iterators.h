/* iterators.h - what the names of tf.data's iterators and ops say. A long name is "Iterator::Root::Batch::Map". */
#ifndef NAMES_ITERATORS_H
#define NAMES_ITERATORS_H
#include "model/op.h"

struct iterator_kind {
    const char *names;
    const char *advice; /* if it is the bottleneck; or NULL */
    bool is_async, prefetches;
    bool only_hands_over; /* an element that was ready */
};

bool op_is_iterator(const struct op *op);

/* By the last part of its long name, in any version: "BatchV2" is a Batch. Never NULL. */
const struct iterator_kind *iterator_kind_of(const char *name);

/* 0 for "Iterator::Root", and 2 for "Iterator::Root::Batch::Map". */
int64_t iterator_depth(const char *long_name);
/* It is how a pipeline that only feeds a device reads another. */
bool iterator_feeds_device(const char *long_name);
/* Saved results name their pipelines "Host:0" and "Device:0". */
bool pipeline_feeds_device(const char *name);
/* Of an event that has an element's id: it makes that element, where others take it. */
bool produces_element(const char *name);

enum input_class {
    INPUT_ENQUEUE,
    INPUT_DEMANDED_READ,
    INPUT_ADVANCED_READ,
    INPUT_PREPROCESSING,
    INPUT_UNCLASSIFIED,
    INPUT_CLASSES
};

/* INPUT_CLASSES for a host's op that is no part of the input. */
enum input_class input_class_of(const struct op *op);

#endif
