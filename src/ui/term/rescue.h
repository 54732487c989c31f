/* rescue.h - gives the terminal back when the program ends where ncurses cannot be called: on another thread, with no
 * memory, or in a crash. */
#ifndef RESCUE_H
#define RESCUE_H

/* Call before ncurses changes the keyboard's modes, and again once it knows the terminal. */
void rescue_keep_modes(int keyboard);
void rescue_keep_screen(void);

void rescue_cancel(void);
#endif
