#include "ui/term/rescue.h"

#include <curses.h>
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <termios.h>
#include <unistd.h>

#include "base/alloc.h"
#include "ui/term/paste.h"

static const int crashes[] = {SIGSEGV, SIGBUS, SIGABRT};

static struct {
    bool is_needed;
    int keyboard;
    struct termios modes;
    char leave_screen[256];
    struct sigaction earlier[COUNT(crashes)];
} rescue;

static void restore(void)
{
    if (!rescue.is_needed)
        return;

    /* The UI thread may still be drawing. */
    int screen = dup(STDOUT_FILENO);

    close(STDOUT_FILENO);
    rescue.is_needed = false;
    /* If the terminal is gone, there is nothing left to do. */
    if (write(screen, rescue.leave_screen, strlen(rescue.leave_screen)) >= 0)
        tcsetattr(rescue.keyboard, TCSAFLUSH, &rescue.modes);
}

/* ncurses does not check all of its allocations. Any other crash goes on as it would have. */
static void restore_after_crash(int number)
{
    if (errno == ENOMEM)
        fatal("out of memory");
    restore();
    for (size_t i = 0; i < COUNT(crashes); i++)
        sigaction(crashes[i], &rescue.earlier[i], NULL);
    raise(number);
}

void rescue_keep_modes(int keyboard)
{
    rescue.keyboard = keyboard;
    rescue.is_needed = tcgetattr(keyboard, &rescue.modes) == 0;
    for (size_t i = 0; i < COUNT(crashes); i++)
        sigaction(crashes[i], &(struct sigaction){.sa_handler = restore_after_crash}, &rescue.earlier[i]);
    fatal_set_hook(restore);
    atexit(restore);
}

void rescue_keep_screen(void)
{
    static const char *const capabilities[] = {"sgr0", "rmkx", "cnorm", "rmcup"};
    const char *stop_mouse = tigetstr("kmous") ? "\033[?1006;1000l" : "";

    snprintf(rescue.leave_screen, sizeof rescue.leave_screen, "%s" PASTE_MODE_OFF, stop_mouse);
    for (size_t i = 0; i < COUNT(capabilities); i++) {
        const char *sequence = tigetstr(capabilities[i]);
        size_t used = strlen(rescue.leave_screen);

        /* What follows a dollar is a delay. */
        if (sequence)
            snprintf(rescue.leave_screen + used, sizeof rescue.leave_screen - used, "%.*s", (int)strcspn(sequence, "$"),
                     sequence);
    }
}

void rescue_cancel(void)
{
    rescue.is_needed = false;
}
