/* invariant.h - checks of our own promises, never of what a file holds. A cheap one is a plain assert(), which stays on
 * in a release. One that walks data is an assert_thorough(), which only the sanitizer and fuzz builds run. */
#ifndef INVARIANT_H
#define INVARIANT_H
#include <assert.h>

#ifndef THOROUGH
#define THOROUGH 0
#endif

#define assert_thorough(condition) assert(!THOROUGH || (condition))
#endif
