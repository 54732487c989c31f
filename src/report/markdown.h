/* markdown.h - text from a profile, in GitHub's Markdown. It comes out on one line, and makes no markup, link, mention
 * or table cell. Whatever might goes into a code span, since a backslash stops neither a link nor a mention. */
#ifndef MARKDOWN_H
#define MARKDOWN_H
#include <stdbool.h>
#include <stdio.h>

/* A name, as one code span. */
void markdown_code(FILE *out, const char *text, bool in_table);

/* A sentence, with a code span around each word that needs one. */
void markdown_prose(FILE *out, const char *text, bool in_table);
#endif
