/* shape.h - XLA's shapes: their sizes and their text. A shape is never NULL. */
#ifndef SHAPE_H
#define SHAPE_H
#include "base/arena.h"
#include "base/number.h"
#include "proto/hlo.pb-c.h"

enum element_type {
    TYPE_PRED = 1,
    TYPE_F16 = 10,
    TYPE_F32 = 11,
    TYPE_F64 = 12,
    TYPE_TUPLE = 13,
    TYPE_OPAQUE = 14,
    TYPE_C64 = 15,
    TYPE_BF16 = 16,
    TYPE_TOKEN = 17,
    TYPE_C128 = 18,
    TYPE_BUFFER = 34,
};

/* "F32" or "f32"; 0 if unknown. */
int element_type_named(const char *name);

/* 0 for what is not an array, and for a type newer than we are. */
int shape_element_bits(const Hlo__Shape *shape);
bool shape_is_integer(const Hlo__Shape *shape);
int64_t shape_elements(const Hlo__Shape *shape);

/* Without tiles. A tuple is only its 8 bytes a member. UNKNOWN for an unknown element type. */
int64_t shape_unpadded_bytes(const Hlo__Shape *shape);

/* NULL if the index leads nowhere. */
const Hlo__Shape *shape_at(const Hlo__Shape *shape, const int64_t *index, size_t length);

/* "f32[8,128]{1,0:T(8,128)}" */
const char *shape_text(const Hlo__Shape *shape, struct arena *arena);
#endif
