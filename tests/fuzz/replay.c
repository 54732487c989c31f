/* Runs the fuzz target on the files that are named, without libFuzzer. */
#include <stdio.h>

#include "base/wire.h"
#include "fuzz.h"

int main(int argc, char **argv)
{
    LLVMFuzzerInitialize(&argc, &argv);
    for (int i = 1; i < argc; i++) {
        struct progress progress = {0};
        struct arena arena = {0};
        struct source source;
        struct error err;

        if (!source_open(&source, argv[i], &progress, &err))
            fatal(err.message);

        struct wire whole = source_whole(&source, &arena);

        LLVMFuzzerTestOneInput(whole.at, (size_t)(whole.end - whole.at));
        source_close(&source);
        arena_free(&arena);
    }
    printf("replayed %d\n", argc - 1);
    return 0;
}
