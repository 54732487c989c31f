/* tell.h - a message on standard error. */
#ifndef TELL_H
#define TELL_H

void tell(const char *kind, const char *message);

#endif
