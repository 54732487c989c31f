/* reader.h - what the reader of a format tells the loader. Each folder of load/ defines its own, and readers.c lists
 * them. */
#ifndef READER_H
#define READER_H
#include "model/host.h"

enum { HEAD_SIZE = 4096 };

/* The start of a file, unpacked. */
struct head {
    const char *path;
    const struct source *source; /* for a look further in; of a file in a directory, it may end early */
    char bytes[HEAD_SIZE + 1];   /* ends in a zero */
    size_t size;
};

/* Decides which files make one host. */
enum yield {
    YIELDS_EVENTS,   /* a host of its own, which keeps the file open as its source */
    YIELDS_PROGRAMS, /* a host of its own */
    YIELDS_RESULTS,  /* it joins the host that it is named after */
};

/* A directory's files of the highest rank make its run; the others are their by-products. */
enum rank {
    RANK_NONE,
    RANK_UNREADABLE,
    RANK_PROGRAMS,
    RANK_RESULTS, /* these also add to files of RANK_EVENTS */
    RANK_EVENTS,
    RANK_CAPTURE, /* all that the profiler recorded, of which any other file is a view */
};

/* One host's files, as they are read in turn. */
struct reading {
    struct host *host;
    const char *path;
    struct source *source; /* the loader closes it */
    struct progress *progress;
    bool has_events; /* an earlier file gave some */

    /* Files that were joined make a host each. Its reader starts at one offset, and gives that of the next, or 0. */
    uint64_t start, next_start;
    VEC(struct host *) further; /* from reading_add_host() */

    /* For a reader that gathers from several files: its state, and what to call after the last of them. */
    void *gathered;
    void (*finish)(struct reading *in);
};

/* One more host with events in the same file, as a rank that was merged with others. The loader owns it. */
struct host *reading_add_host(struct reading *in);

/* Lists of suffixes are separated by spaces. Any member but the name, the yield and the rank may be left out. */
struct reader {
    const char *name; /* also that of its fuzz target */
    enum yield yields;
    enum rank rank;

    const char *suffixes;        /* in a directory, a file that has one is taken to be of this format */
    const char *shared_suffixes; /* other files have these too, so recognises() is asked */
    const char *by_products;     /* these end like its suffixes, but are not its files */
    const char *pattern;         /* for fnmatch(), of a name with no suffix */

    /* A file goes to the first reader that recognises it; else to the one that it is named for, if that trusts names;
     * else, unless refusals.c knows what it is, to the first that it resembles. */
    bool (*recognises)(const struct head *head);
    bool trusts_names;
    bool (*resembles)(const struct head *head);

    bool (*read)(struct reading *in, struct error *err);
};

/* The length of the longest of the suffixes that the name has, in any case, before that of its compression; or 0.
 * A suffix follows a dot, or in old captures is the whole name. */
size_t suffix_length(const char *path, const char *suffixes);

bool head_is_text(const struct head *head);
bool head_is_json(const struct head *head);
/* The tag of a protobuf's first field, and as much of its bytes as the head has. 0 unless it is a field of bytes. */
uint64_t head_first_field(const struct head *head, struct wire *inside);

#endif
