/* heap_roles.h - what the buffers of a plan are for, and which of its arguments could have been donated. */
#ifndef HEAP_ROLES_H
#define HEAP_ROLES_H
#include "model/hlo.h"

void heap_infer_roles(struct heap *heap);
void heap_pair_undonated(struct heap *heap, const struct hlo_program *hlo, struct arena *arena);

/* Without a replay: false if the plan has too few arguments and results of their own to be worth pairing. */
bool plan_may_lack_donation(const Hlo__BufferAssignment *plan);
/* A lone jit_add has a pair too. */
bool heap_lacks_donation(const struct heap *heap);

/* "f32[8,128]" of "f32[8,128]{1,0}". */
static inline struct slice shape_less_layout(const char *shape)
{
    return (struct slice){shape, *shape == '(' ? strlen(shape) : strcspn(shape, "{")};
}

#endif
