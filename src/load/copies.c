#include "load/copies.h"

#include <endian.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/text.h"

enum { CHUNK = 64 << 10 };

struct suspect {
    struct found_file *file;
    uint64_t mark; /* files with different marks differ */
    bool is_compressed;
};

struct suspects {
    VEC(struct suspect) all;
};

/* Marks it with its unpacked size modulo 2^32, which is what gzip records. PyTorch's zstd does not tell its size. */
static struct suspect suspect_of(struct found_file *file, bool *is_size_unknown)
{
    int fd = open(file->path, O_RDONLY | O_CLOEXEC);
    struct suspect suspect = {file, (uint32_t)file->status.st_size, fd >= 0 && is_compressed(fd)};
    uint32_t size = 0;
    char magic[2];

    if (suspect.is_compressed && pread(fd, magic, 2, 0) == 2 && memcmp(magic, "\x1f\x8b", 2) == 0 &&
        pread(fd, &size, sizeof size, file->status.st_size - 4) == 4)
        suspect.mark = le32toh(size);
    else
        *is_size_unknown |= suspect.is_compressed;
    if (fd >= 0)
        close(fd);
    return suspect;
}

static int by_mark_then_merit(const void *left, const void *right)
{
    const struct suspect *a = left, *b = right;

    if (a->mark != b->mark)
        return COMPARE(a->mark, b->mark);
    if (a->is_compressed != b->is_compressed)
        return COMPARE(a->is_compressed, b->is_compressed);
    if (strlen(a->file->path) != strlen(b->file->path))
        return COMPARE(strlen(a->file->path), strlen(b->file->path));
    return strcmp(a->file->path, b->file->path);
}

/* Of its unpacked bytes, or the first of them. 0 if there are none or they are damaged, which is for its reader to say.
 */
static uint64_t hash_content(const struct found_file *file, bool is_whole)
{
    struct source source;
    struct error ignored;
    char chunk[CHUNK];
    uint64_t hash = 0;
    struct progress unwatched = {0};
    bool ok = source_open_streaming(&source, file->path, false, &unwatched, &ignored);

    for (size_t at = 0, size = CHUNK; ok && size == CHUNK && (is_whole || !at); at += size) {
        ok = source_read_some(&source, at, chunk, CHUNK, &size);
        hash = !ok ? 0 : size ? hash_mix(hash + 1, hash_bytes(chunk, size)) : hash;
    }
    source_close(&source);
    return hash;
}

/* Keeps those that share their mark with another, side by side and the best first. */
static void keep_alike(struct suspects *suspects)
{
    uint64_t before = 0;
    size_t kept = 0;

    vec_sort(&suspects->all, by_mark_then_merit);
    for (size_t i = 0; i < suspects->all.count; i++) {
        struct suspect it = suspects->all.items[i];

        if (it.mark &&
            (it.mark == before || (i + 1 < suspects->all.count && it.mark == suspects->all.items[i + 1].mark)))
            suspects->all.items[kept++] = it;
        before = it.mark;
    }
    suspects->all.count = kept;
}

static void compare_contents(struct suspects *suspects, bool is_whole)
{
    for (size_t i = 0; i < suspects->all.count; i++)
        suspects->all.items[i].mark = hash_content(suspects->all.items[i].file, is_whole);
    keep_alike(suspects);
}

void drop_copies(struct found_files *files, struct omissions *omissions)
{
    struct suspects suspects = {0};
    bool is_any_size_unknown = false;
    size_t kept = 0;

    for (size_t i = 0; files->all.count > 1 && i < files->all.count; i++)
        if (files->all.items[i].kind >= RANK_EVENTS && S_ISREG(files->all.items[i].status.st_mode))
            vec_push(&suspects.all, suspect_of(&files->all.items[i], &is_any_size_unknown));
    if (!is_any_size_unknown)
        keep_alike(&suspects);
    compare_contents(&suspects, false);
    compare_contents(&suspects, true);
    for (size_t i = 1; i < suspects.all.count; i++) {
        if (suspects.all.items[i].mark == suspects.all.items[i - 1].mark) {
            if (suspects.all.items[i].file->status.st_ino != suspects.all.items[i - 1].file->status.st_ino)
                omit(omissions, suspects.all.items[i].file->path, OMITTED_COPY);
            suspects.all.items[i].file->path = NULL;
        }
    }
    for (size_t i = 0; i < files->all.count; i++)
        if (files->all.items[i].path)
            files->all.items[kept++] = files->all.items[i];
    files->all.count = kept;
    free(suspects.all.items);
}
