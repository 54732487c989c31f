/* hlo_plan_text.h - XLA's buffer assignment and live ranges as it prints them, read into the messages of its proto. */
#ifndef HLO_PLAN_TEXT_H
#define HLO_PLAN_TEXT_H
#include "model/shape.h"

struct text_plan {
    Hlo__BufferAssignment *buffers; /* NULL if the text has none, or it is cut off */
    bool is_cut_off;
    bool lacks_ranges; /* so each allocation of temporaries is one buffer, live throughout */
};

/* Cuts the text in place, and keeps no pointer into it. */
struct text_plan parse_plan(char *text, struct arena *arena);
#endif
