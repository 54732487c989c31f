/* choices.h - what the user may ask of a result, as bits. Each report and export lists those that it obeys, and the
 * user is told of any other. */
#ifndef CHOICES_H
#define CHOICES_H

enum choice {
    BY_RANGE = 1 << 0,
    BY_STEP = 1 << 1,
    BY_HOST = 1 << 2,
    BY_DEVICE = 1 << 3,
    BY_PROGRAM = 1 << 4,
    BY_NAME = 1 << 5,  /* any filter; without the next two, its pattern is matched against names */
    BY_SHAPE = 1 << 6, /* a filter on shapes */
    BY_FIELD = 1 << 7, /* a filter on any other field */
    BY_ALLOCATOR = 1 << 8,
    BY_MEMORY_SPACE = 1 << 9,
    AT_POSITION = 1 << 10,
    WITH_PEAKS = 1 << 11,
    WITH_GROUPING = 1 << 12,
    WITH_IDLE = 1 << 13,
    WITH_TYPES = 1 << 14,
    WITH_INPUT_PATTERN = 1 << 15,
    WITH_COMPILE_PATTERN = 1 << 16,
    WITH_MEMORY_GROUPING = 1 << 24,
    WITH_SPEEDUPS = 1 << 25,
    WITH_PATH = 1 << 26,

    HOST_SCOPE = BY_RANGE | BY_STEP | BY_HOST | BY_NAME,
    DEVICE_SCOPE = HOST_SCOPE | BY_DEVICE,
    PROGRAM_SCOPE = DEVICE_SCOPE | BY_PROGRAM,
    OP_SCOPE = PROGRAM_SCOPE | BY_SHAPE | BY_FIELD,
    WITH_PATTERNS = WITH_INPUT_PATTERN | WITH_COMPILE_PATTERN,
};

#endif
