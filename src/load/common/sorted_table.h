/* sorted_table.h - one LevelDB table file, read whole. */
#ifndef SORTED_TABLE_H
#define SORTED_TABLE_H
#include "base/arena.h"
#include "base/wire.h"

struct table_entry {
    uint8_t key[16]; /* its start, and zeros */
    size_t key_size;
    struct wire value; /* in the arena */
};

struct table_entries {
    VEC(struct table_entry) all; /* by key; the caller frees them */
};

bool is_sorted_table(const struct source *source);
bool sorted_table_read(const struct source *source, struct table_entries *entries, struct arena *arena,
                       struct error *err);

#endif
