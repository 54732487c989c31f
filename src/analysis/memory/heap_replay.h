/* heap_replay.h - one program's plan in one memory space. */
#ifndef HEAP_REPLAY_H
#define HEAP_REPLAY_H
#include "model/hlo.h"

/* Takes the heap's memory space, and sets all that follows it. The program must have buffers. */
void heap_replay(struct heap *heap, const struct program *program, const struct hlo_program *hlo, struct arena *arena);
#endif
