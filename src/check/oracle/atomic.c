/* Atomics. Threads may meet at one address only where their order cannot show: in
 * operations of one commuting kind whose results nobody reads.
 */
#include "number.h"

enum reduction {
   IN_ORDER,
   SUM,
   MINIMUM,
   MAXIMUM,
   CONJUNCTION,
   DISJUNCTION,
   PARITY,
};

static struct cell
exchange(const struct op *op, const struct cell *const *x)
{
   return *x[1];
}

static struct cell
add(const struct op *op, const struct cell *const *x)
{
   bool subtract = op->row->name[0] == 's';
   if (!op->type.format)
      return subtract ? integer_sub(op, x) : integer_add(op, x);

   struct number terms[] = {
      number_operand(x[0], op->type.format, 0),
      number_operand(x[1], op->type.format, 0),
   };
   terms[1].value *= subtract ? -1 : 1;
   return number_sum(terms, 2, op->type.format, 0);
}

static struct cell
minimum(const struct op *op, const struct cell *const *x)
{
   return op->type.format ? float_min(op, x) : integer_min(op, x);
}

static struct cell
maximum(const struct op *op, const struct cell *const *x)
{
   return op->type.format ? float_max(op, x) : integer_max(op, x);
}

static const struct row operations[] = {
   {"load"},
   {"cmpxchg", .data = -1},
   {"compare_exchange_", .data = -1},
   {"store", exchange},
   {"xchg", exchange},
   {"exchange", exchange},
   {"add", add, .data = SUM},
   {"sub", add, .data = SUM},
   {"min", minimum, .data = MINIMUM},
   {"max", maximum, .data = MAXIMUM},
   {"and", integer_and, .data = CONJUNCTION},
   {"or", integer_or, .data = DISJUNCTION},
   {"xor", integer_xor, .data = PARITY},
   {0},
};

const struct row *
atomic_operation(const char *name)
{
   return find_row(operations, name);
}

/* The expected value is behind a pointer, and gives way to the old one. The
 * result is that too, or for a texture whether the two were equal.
 */
static struct cell
compare_exchange(const struct place *place, struct leaf type, unsigned lane,
                 unsigned first, sources_t *sources)
{
   struct warp *w = place->warp;
   const struct op *op = place->op;
   uint64_t address = certain(w, op, operand_reg(op, first, 0), lane);
   struct place expected_at = place_of(w, op, lane, address, leaf_bytes(type), 1, 0);
   struct cell expected = memory_load(&expected_at, type, sources);
   struct cell old = memory_begin_atomic(place, type, IN_ORDER, sources);

   struct cell equal = cells_equal(&old, &expected);
   if (equal.unknown)
      fault(w, op, ORACLE_UNDEFINED, *sources);
   if (equal.bits)
      memory_end_atomic(place, type, IN_ORDER, *operand_cell(w, op, first + 1, 0, lane),
                        *sources);
   memory_store(&expected_at, type, old, *sources);
   return op->type.bits == 1 ? equal : old;
}

struct cell
atomic_apply(struct place place, const struct row *operation, struct leaf type,
             unsigned lane, unsigned first, sources_t *sources)
{
   const struct op *op = place.op;
   const struct cell *value = operand_cell(place.warp, op, first, 0, lane);
   place.is_atomic = true;
   place.warp->oracle->status.steps += 8;

   if (operation->data < 0)
      return compare_exchange(&place, type, lane, first, sources);
   if (operation->each == exchange && !(op->flags & OP_RESULT_USED)) {
      memory_store(&place, type, *value, *sources);
      return undefined(type.bits);
   }

   unsigned reduction = op->flags & OP_RESULT_USED ? IN_ORDER : operation->data;
   struct cell old = memory_begin_atomic(&place, type, reduction, sources);
   if (operation->each) {
      struct op scalar = {
         .row = operation,
         .in_count = 2,
         .mask = BITFIELD64_MASK(type.bits),
         .type = type,
         .from = type,
         .flags = op->flags & OP_SIGNED,
      };
      const struct cell *x[] = {&old, value, value};
      memory_end_atomic(&place, type, reduction, operation->each(&scalar, x), *sources);
   }
   return old;
}

static void
run_atomic(struct warp *w, const struct op *op)
{
   struct leaf type = op->result->layout->count ? op->type : operand_type(op, 1);
   uint32_t pointer = operand_reg(op, 0, 0);
   sources_t sources = operand_sources(w, op);
   struct cell old[ORACLE_LANES] = {0};

   u_foreach_bit (lane, w->active) {
      struct place place =
         place_of(w, op, lane, certain(w, op, pointer, lane), leaf_bytes(type),
                  leaf_bytes(type), w->regs[pointer].sources);
      old[lane] = atomic_apply(place, op->data, type, lane, 1, &sources);
   }
   if (op->result->layout->count)
      write_cells(w, op->result->regs[0], old, sources);
}

static bool
prepare_atomic(void *context, struct op *op, const char *name)
{
   const char *rest = name + strlen(op->row->name);
   op->data = *rest ? atomic_operation(rest + 1) : nullptr;
   return op->data;
}

const struct row atomic_rows[] = {
   {"atomic.global", .run = run_atomic, .prepare = prepare_atomic},
   {"atomic.local", .run = run_atomic, .prepare = prepare_atomic},
   {"atomic.fence"},
   {0},
};
