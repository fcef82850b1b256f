/* A wave: lanes that run the code in step, and their registers. */
#pragma once

#include "code.h"

#define MAX_LANES 128

/* What the simulator gives for a value that the hardware leaves open. As a float, as two
 * halves and as an offset, it is far from anything that a test expects.
 */
#define JUNK 0xf3d5f3d5u

typedef unsigned __int128 lanes_t;

#define ALL_LANES (~(lanes_t)0)
#define LANE(lane) ((lanes_t)1 << (lane))

static inline lanes_t
lanes_below(unsigned count)
{
   return count < MAX_LANES ? LANE(count) - 1 : ALL_LANES;
}

/* MAX_LANES if there is none. */
static inline unsigned
first_lane(lanes_t lanes)
{
   return __builtin_ctzg(lanes, MAX_LANES);
}

static inline unsigned
lanes_end(lanes_t lanes)
{
   return MAX_LANES - __builtin_clzg(lanes, MAX_LANES);
}

#define foreach_lane(lane, lanes)                                                     \
   for (lanes_t lane##_rest = (lanes), lane##_once = 1; lane##_once; lane##_once = 0) \
      for (unsigned lane; (lane = first_lane(lane##_rest)) < MAX_LANES;               \
           lane##_rest &= lane##_rest - 1)

/* Some lanes, and a range of whole quads around them. Loops that the C compiler can
 * vectorise run over the range, and only the lanes' results are kept.
 */
struct span {
   lanes_t lanes;
   unsigned begin, end, count;
};

struct span span_of(lanes_t lanes);

/* Sets out[l] for each lane of the span to an expression of v, which is in[l]. */
#define MAP(out, in, span, expression)                               \
   for (size_t l = (span)->begin, end = (span)->end; l < end; l++) { \
      uint32_t v = (in)[l];                                          \
      (out)[l] = (expression);                                       \
   }

/* A value in each lane of the current span. */
struct column {
   const uint32_t *lane;
   lanes_t defined;
};

enum wave_state {
   WAVE_RUNNING,
   WAVE_AT_BARRIER,
   WAVE_ENDED,
};

struct parked {
   lanes_t lanes;
   unsigned pc;
};

struct wave {
   struct sim *sim;
   const struct code *code;
   const struct op *op; /* being run */
   unsigned pc;         /* of the next */
   enum wave_state state;

   lanes_t running;   /* at pc */
   lanes_t predicate; /* that predt or predf lets through */
   lanes_t helpers;   /* that may have no effect on memory */
   lanes_t retired;   /* helpers that (eq) has ended */
   struct span active, leader;
   const struct span *span; /* of the op: one of those two */

   struct parked parked[MAX_LANES]; /* by descending pc */
   unsigned parked_count;

   /* A shared register's value is in lane 0. */
   uint32_t registers[REGISTER_COUNT][MAX_LANES];
   lanes_t defined[SLOT_COUNT];

   uint8_t *private_memory;
   const struct sim_quad *quads; /* of a fragment function */
};

/* Readies a wave, with nothing in its registers. */
void wave_start(struct wave *wave, struct sim *sim, const struct code *code,
                lanes_t lanes);

/* Runs until a barrier or the end, or until it is other waves' turn. */
void wave_run(struct wave *wave);

/* Ends the lanes that are helpers. */
void wave_retire_helpers(struct wave *wave);

/* Names the instruction, and fails with FAIL_SIMULATOR. */
[[noreturn]] void wave_fault(const struct wave *wave, const char *format, ...)
   PRINTFLIKE(2, 3);

/* A half register gives its 16 bits, and a constant its 32 whatever the operand's size.
 * The result may be in `scratch`.
 */
struct column wave_read(const struct wave *wave, struct operand operand,
                        uint32_t scratch[MAX_LANES]);

/* For a value that matters: it is a fault if one of `lanes` has none. */
const uint32_t *wave_require(const struct wave *wave, struct operand operand,
                             lanes_t lanes, uint32_t scratch[MAX_LANES]);

/* For a value that the span's lanes must also agree on. */
uint32_t wave_require_uniform(const struct wave *wave, struct operand operand);

void wave_write(struct wave *wave, struct operand operand, struct column column);

static inline void
wave_write_defined(struct wave *wave, struct operand operand, const uint32_t *values)
{
   wave_write(wave, operand, (struct column){values, ALL_LANES});
}
