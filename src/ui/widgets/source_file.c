#include "ui/widgets/source_file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>
#include <wordexp.h>

#include "base/builder.h"
#include "base/source.h"
#include "base/text.h"
#include "ui/term/terminal.h"

enum { LARGEST_SOURCE = 8 << 20, TAB_STOP = 4 };

static const char *local_path(const char *name, const struct source_places *places, struct arena *arena)
{
    for (size_t i = 0; i < places->prefix_count; i++) {
        const char *rule = places->prefixes[i];
        size_t old = strcspn(rule, "=");

        if (strncmp(name, rule, old) == 0)
            return arena_printf(arena, "%s%s", rule + old + 1, name + old);
    }
    return name;
}

/* The name comes from a profile, and may be that of a pipe or a device. */
static const char *read_text(struct source_file *file)
{
    struct stat status;
    char *text = NULL;

    if (stat(file->path, &status) != 0) {
        file->problem = strerror(errno);
        return NULL;
    }
    if (!S_ISREG(status.st_mode) || status.st_size > LARGEST_SOURCE) {
        file->problem = "not a source file";
        return NULL;
    }
    struct source source = {.fd = open(file->path, O_RDONLY | O_NONBLOCK | O_CLOEXEC),
                            .size = (uint64_t)status.st_size};
    text = arena_alloc(&file->arena, (size_t)status.st_size + 1, 1);
    if (source.fd < 0 || !source_read(&source, 0, text, (size_t)status.st_size))
        file->problem = "it cannot be read";
    source_close(&source);
    return file->problem ? NULL : text;
}

static void split_lines(struct source_file *file, const char *text)
{
    text += starts_with(text, "\xef\xbb\xbf") ? 3 : 0;
    while (*text) {
        struct builder line = {0};

        for (; *text && *text != '\n' && *text != '\r'; text++) {
            do
                vec_push(&line.text, (char)(*text == '\t' ? ' ' : *text));
            while (*text == '\t' && line.text.count % TAB_STOP);
        }
        text += starts_with(text, "\r\n") ? 2 : *text != '\0';
        vec_push(&file->lines, builder_finish(&line, &file->arena));
    }
}

void source_file_open(struct source_file *file, const char *name, const struct source_places *places)
{
    if (file->name && equals(file->name, name))
        return;
    source_file_close(file);
    file->name = arena_text(&file->arena, name, strlen(name));
    if (places->built_in_name && equals(name, places->built_in_name)) {
        split_lines(file, places->built_in_text);
        return;
    }
    file->path = local_path(file->name, places, &file->arena);
    const char *text = read_text(file);
    if (text)
        split_lines(file, text);
}

void source_file_close(struct source_file *file)
{
    free(file->lines.items);
    arena_free(&file->arena);
    *file = (struct source_file){0};
}

bool source_file_edit(const struct source_file *file, int64_t line, struct error *err)
{
    const char *visual = getenv("VISUAL"), *editor = visual && *visual ? visual : getenv("EDITOR");
    VEC(char *) arguments = {0};
    struct arena scratch = {0};
    wordexp_t words;

    if (!file->path || file->problem)
        return error_set(err, ERROR_IO, "There is no file to edit: %s",
                         file->path ? file->problem : "the demo's is built in");
    editor = editor && *editor ? editor : "vi";
    if (wordexp(editor, &words, WRDE_NOCMD) != 0)
        return error_set(err, ERROR_USAGE, "$EDITOR must be a program and its arguments");
    for (size_t i = 0; i < words.we_wordc; i++)
        vec_push(&arguments, words.we_wordv[i]);
    vec_push(&arguments, arena_printf(&scratch, "+%" PRId64, MAX(line, 1)));
    /* A name that starts with - or + would be an option. */
    vec_push(&arguments, arena_printf(&scratch, "%s%s", *file->path == '/' ? "" : "./", file->path));
    vec_push(&arguments, NULL);
    bool ok = terminal_run(arguments.items) || error_set(err, ERROR_IO, "%.200s did not start, or failed", editor);
    free(arguments.items);
    wordfree(&words);
    arena_free(&scratch);
    return ok;
}
