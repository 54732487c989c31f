/* summary_layers.h - unpacks the layers of a summary. */
#ifndef SUMMARY_LAYERS_H
#define SUMMARY_LAYERS_H
#include "model/host.h"

/* A block that does not hold together is left out. */
void unpack_layers(const struct host *host, const struct process *process, struct layer_sums *sums,
                   struct arena *arena);
#endif
