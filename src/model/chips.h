/* chips.h - the vendors' peak figures for the GPUs in data/chips.tsv. No figure is guessed for any other. */
#ifndef CHIPS_H
#define CHIPS_H
#include "model/op.h"

/* What a profile says about a GPU; 0 or "" where it says nothing. */
struct chip_facts {
    const char *name;
    int64_t major, minor, cores, memory_bytes, clock_khz;
};

/* As one device appears to a program. Rates are dense, and 0 where the chip has none or we have no figure. */
struct chip {
    const char *name;
    const char *name_match;              /* a word or words of the name that its driver reports */
    int major, minor, cores, memory_gib; /* with 0 cores, only its name tells it */
    int clock_mhz;                       /* only where nothing else tells two chips apart */
    double teraflops[PRECISION_COUNT];
    double gigabytes_per_second;
    const char *source;
};

extern const struct chip chip_table[];
extern const size_t chip_count;

/* The chip that has most of the name; with no name, the only one that fits. Else NULL. */
const struct chip *chip_identify(const struct chip_facts *facts);
#endif
