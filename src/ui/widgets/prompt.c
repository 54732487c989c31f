#include "ui/widgets/prompt.h"

#include <dirent.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <wchar.h>

static void set_text(struct prompt *prompt, const char *text)
{
    pattern_set(prompt->text, text);
    prompt->cursor = strlen(prompt->text);
}

void prompt_open(struct prompt *prompt, const char *label, const char *text, prompt_listen *listen)
{
    prompt->label = label;
    prompt->listen = listen;
    prompt->takes_path = false;
    prompt->problem.kind = ERROR_NONE;
    prompt->recalled = prompt->history.count;
    set_text(prompt, text);
}

void prompt_open_path(struct prompt *prompt, const char *label, prompt_listen *listen)
{
    prompt_open(prompt, label, "", listen);
    prompt->takes_path = true;
}

const char *path_from_home(const char *typed, struct arena *arena)
{
    const char *home = getenv("HOME");

    return home && starts_with(typed, "~/") ? arena_printf(arena, "%s%s", home, typed + 1) : typed;
}

/* The start of the next character in that direction. */
static size_t step(const struct prompt *prompt, bool forward)
{
    size_t at = prompt->cursor;

    while (forward ? prompt->text[at] != '\0' : at > 0) {
        at = forward ? at + 1 : at - 1;
        if ((prompt->text[at] & 0xc0) != 0x80)
            break;
    }
    return at;
}

static void replace(struct prompt *prompt, size_t from, size_t until, const char *with)
{
    char text[2 * PATTERN_SIZE];

    snprintf(text, sizeof text, "%.*s%s%s", (int)from, prompt->text, with, prompt->text + until);
    if (pattern_set(prompt->text, text))
        prompt->cursor = from + strlen(with);
}

static size_t word_start(const struct prompt *prompt)
{
    size_t at = prompt->cursor - (prompt->cursor > 0);

    while (at > 0 && !strchr(" |/:", prompt->text[at - 1]))
        at--;
    return at;
}

static void recall(struct prompt *prompt, bool older)
{
    if (older ? prompt->recalled == 0 : prompt->recalled == prompt->history.count)
        return;
    prompt->recalled = older ? prompt->recalled - 1 : prompt->recalled + 1;
    set_text(prompt, prompt->recalled < prompt->history.count ? prompt->history.items[prompt->recalled] : "");
}

/* Adds what all the names that start so have in common. */
static void complete_path(struct prompt *prompt)
{
    struct arena scratch = {0};
    const char *path = path_from_home(prompt->text, &scratch), *start = base_name(path);
    DIR *directory = opendir(start > path ? arena_text(&scratch, path, (size_t)(start - path)) : ".");
    char *common = NULL;
    size_t count = 0;
    struct stat status;

    for (const struct dirent *entry; directory && (entry = readdir(directory));) {
        const char *rest = entry->d_name + strlen(start);
        size_t same = 0;

        if (!starts_with(entry->d_name, start) || (*entry->d_name == '.' && !*start))
            continue;
        common = count++ ? common : arena_text(&scratch, rest, strlen(rest));
        while (common[same] && common[same] == rest[same])
            same++;
        while (same && (common[same] & 0xc0) == 0x80)
            same--;
        common[same] = '\0';
    }
    if (count) {
        bool is_directory =
            count == 1 && stat(arena_printf(&scratch, "%s%s", path, common), &status) == 0 && S_ISDIR(status.st_mode);

        replace(prompt, strlen(prompt->text), strlen(prompt->text),
                arena_printf(&scratch, "%s%s", common, is_directory ? "/" : ""));
    }
    if (count != 1)
        error_set(&prompt->problem, ERROR_USAGE, "%zu names start so", count);
    if (directory)
        closedir(directory);
    arena_free(&scratch);
}

static void edit(struct prompt *prompt, const struct input *input)
{
    char typed[MB_LEN_MAX + 1] = "";
    int key = input->key;

    if (key == KEY_LEFT || key == KEY_RIGHT)
        prompt->cursor = step(prompt, key == KEY_RIGHT);
    else if (key == KEY_HOME || key == KEY_CONTROL('a'))
        prompt->cursor = 0;
    else if (key == KEY_END || key == KEY_CONTROL('e'))
        prompt->cursor = strlen(prompt->text);
    else if (key == KEY_UP || key == KEY_DOWN)
        recall(prompt, key == KEY_UP);
    else if (key == KEY_BACKSPACE)
        replace(prompt, step(prompt, false), prompt->cursor, "");
    else if (key == KEY_DC)
        replace(prompt, prompt->cursor, step(prompt, true), "");
    else if (key == KEY_CONTROL('u') || key == KEY_CONTROL('w'))
        replace(prompt, key == KEY_CONTROL('u') ? 0 : word_start(prompt), prompt->cursor, "");
    else if (key == KEY_TAB && prompt->takes_path)
        complete_path(prompt);
    else if (key == KEY_PASTE)
        replace(prompt, prompt->cursor, prompt->cursor, input->text);
    else if (input->character >= ' ' && wcrtomb(typed, (wchar_t)input->character, &(mbstate_t){0}) != (size_t)-1)
        replace(prompt, prompt->cursor, prompt->cursor, typed);
}

void prompt_key(struct app *app, struct prompt *prompt, const struct input *input)
{
    bool cancels = input->key == KEY_ESCAPE || (input->key == KEY_BACKSPACE && !*prompt->text);
    enum prompt_event event = cancels ? PROMPT_CANCELLED : input->key == KEY_RETURN ? PROMPT_ACCEPTED : PROMPT_EDITED;

    prompt->problem.kind = ERROR_NONE;
    if (input->key == KEY_PASTE && strlen(prompt->text) + strlen(input->text) >= sizeof prompt->text) {
        error_set(&prompt->problem, ERROR_USAGE, "too long to paste: this takes %zu bytes", sizeof prompt->text - 1);
        return;
    }
    if (event == PROMPT_EDITED)
        edit(prompt, input);
    if (!prompt->listen(app, event, prompt->text, &prompt->problem) || event == PROMPT_EDITED)
        return;
    prompt->label = NULL;
    if (event == PROMPT_ACCEPTED && *prompt->text &&
        !(prompt->history.count && equals(*vec_last(&prompt->history), prompt->text)))
        vec_push(&prompt->history, arena_text(&prompt->arena, prompt->text, strlen(prompt->text)));
}

int prompt_draw(const struct prompt *prompt, struct pen pen)
{
    char before[PATTERN_SIZE];
    const char *shown = before;

    snprintf(before, sizeof before, "%.*s", (int)prompt->cursor, prompt->text);
    /* A path is long enough to push its problem off the line. */
    if (prompt->problem.kind && prompt->takes_path) {
        pen_right(&pen, STYLE_WARNING, prompt->problem.message);
        pen.end -= 2;
    }
    pen_text(&pen, STYLE_ACCENT, prompt->label);
    while (*shown && text_width(shown) >= pen.end - pen.x)
        text_decode(&shown);
    pen_text(&pen, STYLE_PLAIN, shown);
    int cursor = pen.x;
    pen_text(&pen, STYLE_PLAIN, prompt->text + prompt->cursor);
    if (prompt->problem.kind && !prompt->takes_path)
        pen_printf(&pen, STYLE_WARNING, "   %s", prompt->problem.message);
    return cursor;
}

void prompt_free(struct prompt *prompt)
{
    free(prompt->history.items);
    arena_free(&prompt->arena);
}
