/* The integer arithmetic that two threads did in one run of the oracle, as a list of
 * steps.
 *
 * A replay with other inputs says, hundreds of times sooner than a run, what the values
 * would be, or that the threads would branch differently or leave their memory. It knows
 * nothing of other threads, races or loaded data, so it only guides the search for cases.
 */
#pragma once

#include "util/u_math.h"

#include "oracle.h"

#define TRACE_MAX_OPERANDS 3

enum trace_kind {
   TRACE_CONSTANT,
   TRACE_INPUT, /* an argument, or a load that gave one source's value */
   TRACE_SUM,
   TRACE_PRODUCT,
   TRACE_DIVISION,
   TRACE_COMPARISON,
   TRACE_OTHER,
};

struct op;

struct trace_step {
   enum trace_kind kind;
   struct cell cell;
   sources_t sources;
   unsigned bits; /* of an input, or of the operands */

   const struct air_variable *argument; /* of an input, unless it was loaded */
   unsigned component;

   const struct op *op;
   uint32_t operands[TRACE_MAX_OPERANDS]; /* earlier steps */
   unsigned site;                         /* the same for each step of one operation */
   bool is_repeat;                        /* of a late turn of a loop */

   /* What the value must be for the rest to hold. */
   uint64_t low, high, fixed_mask, fixed_bits;
   bool is_used;
};

/* It has only the steps that led to a branch, an address or a result. */
struct trace {
   struct trace_step *steps;
   unsigned count;
};

#define foreach_trace_step(step, trace)                                                \
   for (struct trace_step *step = (trace).steps; step < (trace).steps + (trace).count; \
        step++)

static inline int64_t
trace_operand(struct trace trace, const struct trace_step *step, unsigned index)
{
   uint64_t bits = trace.steps[step->operands[index]].cell.bits;
   return util_sign_extend(bits & BITFIELD64_MASK(step->bits), step->bits);
}

/* The sites of all traces are below this. */
unsigned oracle_site_count(const struct oracle *oracle);

/* Between these, a run is recorded: what the two threads of each group do with the values
 * from `sources`. The trace belongs to the context.
 */
void oracle_begin_trace(struct oracle *oracle, const unsigned threads[2],
                        sources_t sources);
struct trace oracle_end_trace(struct oracle *oracle, void *context);

/* Computes anew what came from `changed`, once the caller has set those inputs. Stops at
 * the first step that does not hold, and returns it, or else nullptr.
 */
const struct trace_step *trace_replay(struct trace trace, sources_t changed);
