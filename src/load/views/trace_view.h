/* trace_view.h - TensorFlow's and XLA's other formats are views of an XSpace: processes, threads, and events with
 * arguments. Their readers turn them back into one, so that one reader knows what the names and arguments mean. */
#ifndef TRACE_VIEW_H
#define TRACE_VIEW_H
#include "model/host.h"

struct trace_view;

struct view_event {
    const char *process, *thread, *name;
    int64_t thread_id;
    struct range span; /* it ends before it starts if its end is unknown */
    enum { VIEW_SPAN, VIEW_ASYNC, VIEW_SAMPLE } kind;
    struct arguments *arguments; /* the view may add to them */
};

/* Called twice, to give the same events each time; the first time they need no arguments. */
typedef void view_feed(void *context, struct trace_view *view, bool with_arguments);

/* Replaces the host's source. */
bool view_load(struct host *host, view_feed *feed, void *context, struct progress *progress, struct error *err);

/* For a process that may have no events. */
void view_add_process(struct trace_view *view, const char *name);
void view_add(struct trace_view *view, const struct view_event *event);

/* Whether the name is one that TensorFlow or XLA gives. */
bool view_knows_process(const char *name);

#endif
