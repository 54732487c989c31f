/* serving.h - what the annotations of vLLM, SGLang, ATOM and TensorRT-LLM say about a step. */
#ifndef NAMES_SERVING_H
#define NAMES_SERVING_H
#include "model/results.h"

/* Sums over sequences, each with q new tokens and a length of k that includes them. NAN if the name does not say. */
struct serving_lengths {
    double keys;            /* of k */
    double query_pairs;     /* of q x q */
    double query_key_pairs; /* of q x k */
};

struct serving_step {
    enum serving_phase phase;
    int64_t batch_size, tokens; /* its sequences, and the tokens that it computes; or UNKNOWN */
    struct serving_lengths prefill, decode;
};

/* NULL if unknown. */
const char *serving_phase_name(enum serving_phase phase);

/* False if the name marks no step of a server. */
bool serving_step_parse(const char *name, struct serving_step *step);

#endif
