/* SIMD-group and quad functions, barriers, and the ends of lanes.
 *
 * A row's data is the width of the group, and what the row says besides.
 */
#include "number.h"

enum {
   WIDTH = 0xff,
   INCLUSIVE = 1 << 8,
   EXCLUSIVE = 1 << 9,
   UP = 1 << 10,
   ROTATES = 1 << 11,
   EVERY = 1 << 12,
};

/* One lane's view of one component. */
struct seat {
   struct warp *warp;
   const struct op *op;
   unsigned component;
   unsigned width, base, index; /* the lane is base + index */
   uint32_t active;             /* from base */
};

typedef struct cell seat_function(const struct seat *seat);

static const struct cell *
cell_at(const struct seat *seat, unsigned operand, unsigned index)
{
   return operand_cell(seat->warp, seat->op, operand, seat->component,
                       seat->base + index);
}

static struct cell
read_lane(const struct seat *seat, unsigned operand, uint64_t index)
{
   if (index >= seat->width)
      return undefined(seat->op->type.bits);

   /* Metal leaves an inactive lane undefined, and Apple's GPUs read 0. */
   return seat->active >> index & 1 ? *cell_at(seat, operand, index) : known(0);
}

/* An operand that must be the same in all lanes of the group, or else -1. */
static int64_t
agreed(const struct seat *seat, unsigned operand)
{
   const struct reg *reg = &seat->warp->regs[operand_reg(seat->op, operand, 0)];
   const struct cell *own = cell_at(seat, operand, seat->index);
   u_foreach_bit (index, reg_is_uniform(seat->warp, reg) ? 0 : seat->active) {
      if (cell_at(seat, operand, index)->bits != own->bits)
         return -1;
   }
   return own->unknown ? -1 : (int64_t)own->bits;
}

static void
run_seats(struct warp *w, const struct op *op, seat_function *function, bool same_for_all)
{
   unsigned width = op->row->data & WIDTH;
   sources_t sources =
      operand_sources(w, op) | (w->present == ALL_LANES ? 0 : SOURCE_MISSING);

   for (unsigned i = 0; i < op->result->layout->count; i++) {
      struct cell cells[ORACLE_LANES];
      u_foreach_bit (lane, w->active) {
         unsigned base = lane & -width;
         struct seat seat = {
            w, op, i, width, base, lane - base, w->active >> base & BITFIELD_MASK(width)};
         unsigned leader = base + __builtin_ctz(seat.active);
         cells[lane] = same_for_all && lane != leader ? cells[leader] : function(&seat);
      }
      write_cells(w, op->result->regs[i], cells, sources);
      w->oracle->status.steps += (uint64_t)ORACLE_LANES * 3;
   }
}

#define SEATS(name, same_for_all)                              \
   static seat_function name;                                  \
   static void run_##name(struct warp *w, const struct op *op) \
   {                                                           \
      run_seats(w, op, name, same_for_all);                    \
   }                                                           \
   static struct cell name(const struct seat *seat)

/* Shuffles */

SEATS(shuffle, false)
{
   const struct cell *index = cell_at(seat, 1, seat->index);
   return read_lane(seat, 0, index->unknown ? UINT64_MAX : index->bits);
}

SEATS(broadcast, true)
{
   return read_lane(seat, 0, agreed(seat, 1));
}

SEATS(broadcast_first, true)
{
   return read_lane(seat, 0, __builtin_ctz(seat->active));
}

SEATS(shuffle_xor, false)
{
   return read_lane(seat, 0, seat->index ^ agreed(seat, 1));
}

/* Past the end, lanes keep their own value, or wrap round. */
SEATS(shift, false)
{
   int data = seat->op->row->data;
   int64_t delta = agreed(seat, 1);
   uint64_t index = data & UP ? seat->index - delta : seat->index + delta;
   if (delta < 0)
      return undefined(seat->op->type.bits);
   if (index >= seat->width)
      index = data & ROTATES ? index % seat->width : seat->index;
   return read_lane(seat, 0, index);
}

SEATS(shift_and_fill, false)
{
   int64_t delta = agreed(seat, 2);
   int64_t modulo = seat->op->operand_count > 3 ? agreed(seat, 3) : seat->width;
   if (delta < 0 || delta > modulo || modulo <= 0 ||
       !util_is_power_of_two_nonzero64(modulo))
      return undefined(seat->op->type.bits);

   int64_t own = seat->index % modulo;
   int64_t from = seat->op->row->data & UP ? own - delta : own + delta;
   return read_lane(seat, from < 0 || from >= modulo,
                    seat->index - own + (from + modulo) % modulo);
}

/* Votes */

SEATS(ballot, true)
{
   if (seat->op->operand_count == 0)
      return known(seat->active);

   struct cell votes = {0};
   u_foreach_bit (index, seat->active) {
      votes.bits |= cell_at(seat, 0, index)->bits << index;
      votes.unknown |= (cell_at(seat, 0, index)->unknown & 1) << index;
   }
   return votes;
}

static struct cell
verdict(const struct seat *seat, struct cell votes, uint32_t voters)
{
   uint64_t against = (seat->op->row->data & EVERY ? ~votes.bits : votes.bits) & voters;
   if (votes.unknown & voters && !(against & ~votes.unknown))
      return undefined(1);
   return known(seat->op->row->data & EVERY ? !against : !!against);
}

SEATS(poll, true)
{
   return verdict(seat, ballot(seat), seat->active);
}

SEATS(count_votes, false)
{
   return verdict(seat, *cell_at(seat, 0, seat->index), BITFIELD_MASK(seat->width));
}

SEATS(is_first, false)
{
   return known(seat->index == __builtin_ctz(seat->active));
}

SEATS(is_helper, false)
{
   return known(seat->warp->helpers >> (seat->base + seat->index) & 1);
}

SEATS(is_uniform, true)
{
   bool uniform = true;
   for (unsigned i = 0; i < seat->op->operands[0]->layout->count; i++) {
      struct seat part = *seat;
      part.component = i;
      u_foreach_bit (index, seat->active)
         uniform &=
            cell_at(&part, 0, index)->bits == cell_at(&part, 0, seat->index)->bits;
   }
   return known(uniform);
}

/* Reductions and scans */

static struct cell
float_product(const struct op *op, const struct cell *const *x)
{
   enum float_format format = op->type.format;
   struct number product =
      number_product(number_operand(x[0], format, op->flags),
                     number_operand(x[1], format, op->flags), format, op->flags);
   return number_sum(&product, 1, format, op->flags);
}

/* Those that take part in this lane's result. */
static uint32_t
contributors(const struct seat *seat)
{
   int data = seat->op->row->data;
   return seat->active & BITFIELD_MASK(data & EXCLUSIVE   ? seat->index
                                       : data & INCLUSIVE ? seat->index + 1
                                                          : seat->width);
}

static struct cell
fold(const struct seat *seat, lane_function *of_integers, lane_function *of_floats,
     struct cell if_empty)
{
   struct op scalar = *seat->op;
   scalar.in_count = 2;
   scalar.mask = BITFIELD64_MASK(scalar.type.bits);

   uint32_t lanes = contributors(seat);
   struct cell result = lanes ? *cell_at(seat, 0, __builtin_ctz(lanes)) : if_empty;
   u_foreach_bit (index, lanes & (lanes - 1)) {
      const struct cell *x[] = {&result, cell_at(seat, 0, index), &result};
      result = (scalar.type.format ? of_floats : of_integers)(&scalar, x);
   }
   if (!scalar.type.format)
      return result;

   /* A lone lane is combined with the identity, or is not. */
   struct number value = number_operand(&result, scalar.type.format, scalar.flags);
   return isnan(value.value) ? undefined(scalar.type.bits)
                             : number_cell(value, scalar.type.format);
}

#define FOLDS (!(op->row->data & (INCLUSIVE | EXCLUSIVE)))

SEATS(sum, FOLDS)
{
   enum float_format format = seat->op->type.format;
   if (!format)
      return fold(seat, integer_add, nullptr, known(0));

   struct number terms[ORACLE_LANES + 1] = {{.signless = true}};
   unsigned count = 1;
   u_foreach_bit (index, contributors(seat))
      terms[count++] = number_operand(cell_at(seat, 0, index), format, seat->op->flags);
   return number_sum(terms, count, format, seat->op->flags);
}

SEATS(product, FOLDS)
{
   enum float_format format = seat->op->type.format;

   /* Some order must neither overflow nor flush. */
   double most = 1, least = 1;
   u_foreach_bit (index, format ? contributors(seat) : 0) {
      double size = fabs(float_decode(cell_at(seat, 0, index)->bits, format));
      most *= fmax(size, 1);
      least *= size > 0 ? fmin(size, 1) : 1;
   }
   if (format && (most > formats[format].largest || least < formats[format].smallest))
      return undefined(seat->op->type.bits);
   return fold(seat, integer_mul, float_product,
               known(format ? float_encode(1, format) : 1));
}

/* clang-format off */
SEATS(minimum, true) { return fold(seat, integer_min, float_min, known(0)); }
SEATS(maximum, true) { return fold(seat, integer_max, float_max, known(0)); }
SEATS(conjunction, true) { return fold(seat, integer_and, integer_and, known(0)); }
SEATS(disjunction, true) { return fold(seat, integer_or, integer_or, known(0)); }
SEATS(parity, true) { return fold(seat, integer_xor, integer_xor, known(0)); }
/* clang-format on */

static void
run_assume(struct warp *w, const struct op *op)
{
   u_foreach_bit (lane, w->active) {
      if (!certain(w, op, operand_reg(op, 0, 0), lane))
         fault(w, op, ORACLE_ASSUMPTION, operand_sources(w, op));
   }
}

#define GROUPS(name, function, what)                               \
   {"simd_" name, .run = function, .data = ORACLE_LANES | (what)}, \
   {                                                               \
      "quad_" name, .run = function, .data = 4 | (what)            \
   }

const struct row simd_rows[] = {
   GROUPS("shuffle", run_shuffle, 0),
   GROUPS("broadcast", run_broadcast, 0),
   GROUPS("broadcast_first", run_broadcast_first, 0),
   GROUPS("shuffle_xor", run_shuffle_xor, 0),
   GROUPS("shuffle_up", run_shift, UP),
   GROUPS("shuffle_down", run_shift, 0),
   GROUPS("shuffle_rotate_up", run_shift, UP | ROTATES),
   GROUPS("shuffle_rotate_down", run_shift, ROTATES),
   GROUPS("shuffle_and_fill_up", run_shift_and_fill, UP),
   GROUPS("shuffle_and_fill_down", run_shift_and_fill, 0),

   GROUPS("ballot", run_ballot, 0),
   GROUPS("active_threads_mask", run_ballot, 0),
   GROUPS("any", run_poll, 0),
   GROUPS("all", run_poll, EVERY),
   GROUPS("vote_any", run_count_votes, 0),
   GROUPS("vote_all", run_count_votes, EVERY),
   GROUPS("is_first", run_is_first, 0),
   GROUPS("is_helper_thread", run_is_helper, 0),

   GROUPS("sum", run_sum, 0),
   GROUPS("prefix_inclusive_sum", run_sum, INCLUSIVE),
   GROUPS("prefix_exclusive_sum", run_sum, EXCLUSIVE),
   GROUPS("product", run_product, 0),
   GROUPS("prefix_inclusive_product", run_product, INCLUSIVE),
   GROUPS("prefix_exclusive_product", run_product, EXCLUSIVE),
   GROUPS("min", run_minimum, 0),
   GROUPS("max", run_maximum, 0),
   GROUPS("and", run_conjunction, 0),
   GROUPS("or", run_disjunction, 0),
   GROUPS("xor", run_parity, 0),

   {"is_uniform", .run = run_is_uniform, .data = ORACLE_LANES},
   {"simdgroup.barrier", .run = run_simd_barrier},
   {0},
};

const struct row thread_rows[] = {
   {"wg.barrier", .run = run_barrier},  {"assume", .run = run_assume},
   {"trap", .run = run_end_lanes},      {"debugtrap", .run = run_end_lanes},
   {"ubsantrap", .run = run_end_lanes}, {0},
};
