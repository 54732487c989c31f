/* summary_tables.h - unpacks the tables of a summary. proto/summary.proto lists their columns. */
#ifndef SUMMARY_TABLES_H
#define SUMMARY_TABLES_H
#include "model/host.h"

extern const struct unpackers summary_unpackers;

#endif
