/* pickle.h - a Python pickle, read as data. Only the opcodes that build plain values are known, so nothing in a file is
 * ever imported or called. Values are shared as the file shares them, and a container may hold itself. */
#ifndef PICKLE_H
#define PICKLE_H
#include "base/intern.h"
#include "base/source.h"

/* Its kind in the low bits, and above them an integer or an index. Equal texts are equal values. */
typedef uint64_t pickled;

/* None, a float, bytes, a huge integer, or what is not there. */
enum { PICKLED_OTHER = 0 };

struct pickled_list {
    const pickled *items; /* short lists with equal items share them, so this also identifies the content */
    size_t count;
};

struct pickle {
    pickled top;
    uint64_t size; /* in the file, which may go on */
    VEC(struct pickle_container) containers;
    struct intern texts, sequences;
    size_t word_count; /* the first of the texts */
    struct arena arena;
};

/* Starts zeroed. Either way, end with pickle_free(). */
bool pickle_read(struct pickle *pickle, const struct source *source, struct progress *progress, struct error *err);
void pickle_free(struct pickle *pickle);

/* The value of this text, to look for as a key or to compare with. Name all before pickle_read(): a dict keeps only
 * the keys that are among them. */
pickled pickle_word(struct pickle *pickle, const char *text);

/* Each takes a value of any kind, and gives PICKLED_OTHER, nothing, "" or UNKNOWN for one of another. A tuple is a
 * list, and a bool an integer. */
pickled pickle_get(const struct pickle *pickle, pickled dict, pickled key);
struct pickled_list pickle_list(const struct pickle *pickle, pickled value);
const char *pickle_text(const struct pickle *pickle, pickled value);
int64_t pickle_integer(pickled value);

#endif
