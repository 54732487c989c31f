#include "base/draft.h"

#include <assert.h>
#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/arena.h"
#include "base/text.h"

static const int endings[] = {SIGHUP,  SIGINT,  SIGQUIT, SIGTERM, SIGPIPE, SIGALRM, SIGUSR1,
                              SIGUSR2, SIGXCPU, SIGXFSZ, SIGSEGV, SIGBUS,  SIGABRT};

static struct {
    char **names; /* empty once published */
    atomic_size_t count;
    size_t most;
    const char *new_directory;
    struct sigaction earlier[COUNT(endings)];
    fatal_hook *earlier_hook;
    struct arena arena;
} drafts;

static void remove_drafts(void)
{
    for (size_t i = 0; i < drafts.count; i++)
        unlink(drafts.names[i]);
    if (drafts.new_directory)
        rmdir(drafts.new_directory);
}

static void give_signals_back(void)
{
    for (size_t i = 0; i < COUNT(endings); i++)
        sigaction(endings[i], &drafts.earlier[i], NULL);
}

static void remove_at_signal(int number)
{
    remove_drafts();
    give_signals_back();
    raise(number);
}

static void remove_at_fatal(void)
{
    remove_drafts();
    if (drafts.earlier_hook)
        drafts.earlier_hook();
}

void drafts_begin(size_t most)
{
    drafts.names = xcalloc(drafts.most = most, sizeof *drafts.names);
    drafts.earlier_hook = fatal_set_hook(remove_at_fatal);
    for (size_t i = 0; i < COUNT(endings); i++) {
        /* A limit on the size of files then fails the write, which has a message. */
        struct sigaction action = {.sa_handler = endings[i] == SIGXFSZ ? SIG_IGN : remove_at_signal};

        if (sigaction(endings[i], NULL, &drafts.earlier[i]) == 0 && drafts.earlier[i].sa_handler != SIG_IGN)
            sigaction(endings[i], &action, NULL);
    }
}

bool drafts_make_directory(const char *path)
{
    if (mkdir(path, 0777) != 0)
        return errno == EEXIST;
    drafts.new_directory = path;
    return true;
}

FILE *draft_open(const char *path)
{
    char *name = arena_printf(&drafts.arena, "%.*s.xpview-XXXXXX", (int)(base_name(path) - path), path);

    /* It is listed before it exists, so that no signal comes between the two. */
    assert(drafts.count < drafts.most);
    drafts.names[drafts.count] = name;
    drafts.count++;

    int fd = mkstemp(name);

    return fd < 0 ? NULL : fdopen(fd, "wb");
}

bool draft_close(FILE *draft)
{
    bool is_whole = fflush(draft) == 0 && !ferror(draft) && fsync(fileno(draft)) == 0;

    return fclose(draft) == 0 && is_whole;
}

bool draft_publish(size_t number, const char *path)
{
    mode_t mask = umask(0);
    struct stat status;

    umask(mask);
    /* A mounted bucket has no permissions to set. */
    chmod(drafts.names[number], stat(path, &status) == 0 ? status.st_mode & 0777 : 0666 & ~mask);
    if (rename(drafts.names[number], path) != 0)
        return false;
    *drafts.names[number] = '\0';
    return true;
}

void drafts_end(void)
{
    int cause = errno;

    remove_drafts();
    give_signals_back();
    fatal_set_hook(drafts.earlier_hook);
    drafts.count = 0;
    drafts.new_directory = NULL;
    free(drafts.names);
    arena_free(&drafts.arena);
    errno = cause;
}
