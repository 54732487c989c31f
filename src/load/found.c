#include "load/found.h"

#include "base/text.h"
#include "load/readers.h"

enum { MOST_NAMED = 4 };

static const struct {
    bool is_loss;
    const char *reason;
} causes[OMITTED_COUNT] = {
    [OMITTED_UNFINISHED] = {true, "its writing or its download did not finish"},
    [OMITTED_CLOSED] = {true, "it cannot be opened; check its permissions"},
    [OMITTED_CLOSED_ASIDE] = {false, "it cannot be opened"},
    [OMITTED_ODD_NAME] = {false, "its name does not end as a profile's does; name it to open it"},
    [OMITTED_OTHER_KIND] = {false, "it is no xplane, unlike the files beside it; name it to open it"},
    [OMITTED_NOT_EXPORTED] = {false, "it has no export; xpview FILE gives the command that makes one"},
    [OMITTED_PEER_NOT_EXPORTED] =
        {true, "it has no export, unlike the reports beside it; xpview FILE gives the command that makes one"},
    [OMITTED_MEMORY] = {false, "it has only memory, unlike the profile beside it; name it to open it"},
    [OMITTED_EXPORT] = {false, "xpview exported it"},
    [OMITTED_REPEAT] = {false, "it repeats a trace beside it; name it to open it"},
    [OMITTED_EARLIER] = {false, "its host has a later capture here; name it to open it"},
    [OMITTED_COPY] = {false, "it is a copy of another file"},
};

/* Such a file belongs to its run even if we cannot unpack it, which its reader will then say. */
static const struct reader *reader_of_packed(const char *path)
{
    const char *dot = strrchr(base_name(path), '.');
    struct arena scratch = {0};
    const struct reader *reader = dot && is_one_of(dot + 1, "xz bz2 lz4 br zip")
                                      ? reader_by_name(arena_text(&scratch, path, (size_t)(dot - path)))
                                      : NULL;

    arena_free(&scratch);
    return reader;
}

void identify_file(struct found_file *file)
{
    /* A pipe can be read only once. */
    file->reader = S_ISREG(file->status.st_mode) ? reader_in_directory(file->path) : reader_by_name(file->path);
    if (!file->reader)
        file->reader = reader_of_packed(file->path);
    file->kind = file->reader ? file->reader->rank : RANK_NONE;
}

int files_by_path(const void *left, const void *right)
{
    return strverscmp(((const struct found_file *)left)->path, ((const struct found_file *)right)->path);
}

const char *omission_reason(enum omission_cause cause)
{
    return causes[cause].reason;
}

void omit(struct omissions *omissions, const char *path, enum omission_cause cause)
{
    vec_push(&omissions->all, (struct omission){path, cause});
}

void omissions_add(struct omissions *to, const struct omissions *from)
{
    for (size_t i = 0; i < from->all.count; i++)
        vec_push(&to->all, from->all.items[i]);
}

static void report_cause(const struct omissions *omissions, enum omission_cause cause, struct run *run)
{
    const char *names = "";
    int64_t count = 0;

    for (size_t i = 0; i < omissions->all.count; i++)
        if (omissions->all.items[i].cause == cause && ++count <= MOST_NAMED)
            names = arena_printf(&run->arena, "%s%s%s", names, *names ? ", " : "", omissions->all.items[i].path);
    if (count > MOST_NAMED)
        names = arena_printf(&run->arena, "%s and %d more", names, (int)(count - MOST_NAMED));
    if (count)
        vec_push(&run->diagnostics, (struct diagnostic){causes[cause].is_loss ? SEVERITY_ERROR : SEVERITY_NOTE,
                                                        causes[cause].is_loss ? "unreadable" : "passed-over",
                                                        arena_printf(&run->arena, "%s: %sleft out, since %s", names,
                                                                     count > 1 ? "each is " : "", causes[cause].reason),
                                                        count});
}

void omissions_report(const struct omissions *omissions, struct run *run)
{
    for (enum omission_cause cause = 0; cause < OMITTED_COUNT; cause++)
        report_cause(omissions, cause, run);
}

struct run_entry describe_files(const char *path, const struct found_files *files)
{
    struct run_entry entry = {.path = path};
    struct intern hosts = {0};
    enum rank best = RANK_NONE;

    for (size_t i = 0; i < files->all.count; i++)
        best = MAX(best, files->all.items[i].kind);
    for (size_t i = 0; i < files->all.count; i++) {
        const struct found_file *file = &files->all.items[i];
        const struct stat *status = &file->status;
        const int64_t marks[] = {(int64_t)status->st_ino, status->st_size, status->st_mtime, status->st_mtim.tv_nsec};
        const char *host = best >= RANK_EVENTS ? file->path : file_stem(file->path, &hosts.arena);

        if (file->whole)
            host = file->whole;
        if (file->kind == best && (best >= RANK_EVENTS || reader_by_name(file->path)))
            intern_add(&hosts, host, strlen(host));
        entry.modified = MAX(entry.modified, status->st_mtime);
        entry.bytes += status->st_size;
        entry.fingerprint = hash_mix(entry.fingerprint + 1, hash_bytes(marks, sizeof marks));
    }
    entry.hosts = MAX(hosts.all.count, 1);
    intern_free(&hosts);
    return entry;
}
