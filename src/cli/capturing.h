/* capturing.h - `xpview capture`. */
#ifndef CAPTURING_H
#define CAPTURING_H
#include "cli/options.h"

/* The options' paths are addresses. False if any job failed, even though the others were kept and shown. */
bool capture_and_view(const struct options *options, struct error *err);
#endif
