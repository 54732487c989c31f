/* panes.h - every pane of the viewer. */
#ifndef PANES_H
#define PANES_H
#include "ui/app/pane_kind.h"

extern const struct pane_kinds all_panes;
#endif
