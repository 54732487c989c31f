/* op_message.h - an op as the message that summaries and exported xplanes hold. */
#ifndef OP_MESSAGE_H
#define OP_MESSAGE_H
#include "base/wire_out.h"
#include "model/op.h"
#include "proto/summary.pb-c.h"

#define SUMMARY_MAGIC "xpview summary"
enum { SUMMARY_VERSION = 1 };

void op_put(struct wire_out *out, const struct op *op);
/* It borrows the message's texts. */
struct op op_from_message(const Summary__Op *message);

#endif
