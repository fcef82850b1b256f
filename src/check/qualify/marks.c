/* What is remarkable in the operands of a trace's steps, as one bit for each thing. */
#include "marks.h"

#include "util/u_math.h"

enum size {
   ZERO,
   SLIGHT,
   MODEST,
   LARGE, /* has an upper half */
   VAST,  /* has more bits than a float */
   NEGATIVE,
   SIZES,
};

/* These follow one for each pair of sizes. */
enum mark {
   MARK_CARRY = SIZES * SIZES,
   MARK_NEAR_MISS,                     /* one below, equal and one above */
   MARK_EXACT = MARK_NEAR_MISS + 3,    /* a division, by the divisor's size */
   MARK_QUOTIENT = MARK_EXACT + SIZES, /* by its size */
   MARK_SIGNS = MARK_QUOTIENT + SIZES, /* of a division, four ways */
};

struct marks {
   uint64_t bits;
   unsigned worth; /* of each that is new */
};

static enum size
size_of(int64_t value)
{
   return value < 0 ? NEGATIVE
                    : (value > 0) + (value > 2) + (value >= 1 << 17) + (value >= 1 << 25);
}

static uint64_t
magnitude(int64_t value)
{
   return value < 0 ? -(uint64_t)value : (uint64_t)value;
}

static uint64_t
division_marks(int64_t a, int64_t b, uint64_t sizes)
{
   if (b == 0 || magnitude(a) < magnitude(b))
      return 0;
   if (a < 0 || b < 0)
      return 1ull << (MARK_SIGNS + 2 * (a < 0) + (b < 0));
   return sizes | 1ull << (MARK_QUOTIENT + size_of(a / b)) |
          (a % b ? 0 : 1ull << (MARK_EXACT + size_of(b)));
}

static struct marks
marks_of(struct trace trace, const struct trace_step *step)
{
   if (!step->op || step->is_repeat || step->bits == 1)
      return (struct marks){0};

   int64_t a = trace_operand(trace, step, 0), b = trace_operand(trace, step, 1);
   uint64_t sizes = 1ull << (size_of(a) * SIZES + size_of(b));
   uint64_t miss = (uint64_t)a - (uint64_t)b + 1;

   switch (step->kind) {
   case TRACE_SUM:
      return (struct marks){MIN2(a, b) > 0 ? sizes | (a & b ? 1ull << MARK_CARRY : 0) : 0,
                            1};
   case TRACE_PRODUCT: {
      bool shows_upper_half = size_of(MAX2(a, b)) == LARGE && MIN2(a, b) > 2;
      return (struct marks){a && b ? sizes : 0, shows_upper_half ? 12
                                                : MIN2(a, b) > 0 ? 3
                                                                 : 1};
   }
   case TRACE_DIVISION:
      return (struct marks){division_marks(a, b, sizes), 4};
   case TRACE_COMPARISON:
      return (struct marks){sizes | (miss < 3 ? 1ull << (MARK_NEAR_MISS + miss) : 0), 1};
   default:
      return (struct marks){sizes, 1};
   }
}

unsigned
marks_novelty(struct trace trace, const uint64_t *seen)
{
   unsigned total = 0;
   foreach_trace_step (step, trace) {
      struct marks marks = marks_of(trace, step);
      total += marks.worth * util_bitcount64(marks.bits & ~seen[step->site]);
   }
   return total;
}

void
marks_note(struct trace trace, uint64_t *seen)
{
   foreach_trace_step (step, trace)
      seen[step->site] |= marks_of(trace, step).bits;
}
