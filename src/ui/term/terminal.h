/* terminal.h - taking the terminal and giving it back, its keys and signals, and the pace of frames. */
#ifndef TERMINAL_H
#define TERMINAL_H
#include <curses.h>

#include "base/clock.h"
#include "base/error.h"
#include "ui/term/paste.h"

#define KEY_CONTROL(letter) ((letter)&0x1f)
enum {
    KEY_ESCAPE = 27,
    KEY_TAB = '\t',
    KEY_RETURN = '\n',
    KEY_CHARACTER = KEY_MAX + 1,
    KEY_WHEEL_UP,
    KEY_WHEEL_DOWN,
    KEY_PASTE
};

struct input {
    int key;               /* ASCII, a KEY_ code, or KEY_CHARACTER for any other character */
    wint_t character;      /* 0 for a KEY_ code */
    int y, x;              /* of KEY_MOUSE */
    char text[PASTE_SIZE]; /* of KEY_PASTE */
};

/* Call before any thread starts: they inherit its signal mask. */
bool terminal_open(struct error *err);

/* If a signal or a hang-up ended the program, this does not return. */
void terminal_close(void);

/* The next waiting key; never blocks. */
bool terminal_read(struct input *input);

/* Sleeps until there is a key, a signal, something to read on fd, or the time is up (-1: never).
 * False once the program should end: the terminal has gone, or a signal says so. */
bool terminal_wait(int fd, int milliseconds);

/* False while earlier frames are still on their way down a slow link. */
bool terminal_is_ready(void);
void terminal_flush(void);
bool terminal_toggle_mouse(void);

/* Lends the terminal to a program, which no shell reads. False if it could not start or failed. */
bool terminal_run(char *const arguments[]);

/* Returns where it went; no terminal says whether it arrived. */
const char *terminal_send_to_clipboard(const char *text);
#endif
