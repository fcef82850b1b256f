/* Integer instructions and functions, and the operations that only move bits. */
#include "number.h"

typedef __int128 wide;

static int64_t
signed_value(uint64_t bits, unsigned width)
{
   return util_sign_extend(bits, width);
}

static bool
is_signed(const struct op *op)
{
   return op->flags & OP_SIGNED;
}

static wide
value_of(const struct op *op, const struct cell *cell)
{
   return is_signed(op) ? (wide)signed_value(cell->bits, op->from.bits)
                        : (wide)cell->bits;
}

static wide
saturated(const struct op *op, wide value)
{
   wide high = is_signed(op) ? op->mask >> 1 : op->mask;
   wide low = is_signed(op) ? -high - 1 : 0;
   return CLAMP(value, low, high);
}

static bool
any_unknown(const struct op *op, const struct cell *const *x)
{
   uint64_t unknown = 0;
   for (unsigned i = 0; i < op->in_count; i++)
      unknown |= x[i]->unknown;
   return unknown;
}

/* A function of a, b and c that is undefined if any bit of them is. */
#define FUNCTION_WHERE(name, defined, expression)                     \
   struct cell name(const struct op *op, const struct cell *const *x) \
   {                                                                  \
      UNUSED unsigned width = op->from.bits;                          \
      UNUSED wide a = value_of(op, x[0]), b = value_of(op, x[1]),     \
                  c = value_of(op, x[2]);                             \
      if (any_unknown(op, x) || !(defined))                           \
         return undefined(op->type.bits);                             \
      return known((uint64_t)(expression) & op->mask);                \
   }
#define FUNCTION(name, expression) FUNCTION_WHERE(name, true, expression)

/* Unsigned, because the product of two 64-bit values may not fit otherwise. */
static wide
high_product(wide a, wide b, unsigned width)
{
   return (wide)(((unsigned __int128)a * b) >> width);
}

static wide
saturated_product(const struct op *op, wide a, wide b, wide c)
{
   wide product;
   if (__builtin_mul_overflow(a, b, &product) ||
       __builtin_add_overflow(product, c, &product))
      return op->mask;
   return saturated(op, product);
}

/* The top half of high:low << count. */
static uint64_t
funnel(uint64_t high, uint64_t low, unsigned count, unsigned width)
{
   return (uint64_t)((((unsigned __int128)high << width | low) << count) >> width);
}

static wide
low_24(const struct op *op, wide x)
{
   return is_signed(op) ? signed_value(x & 0xffffff, 24) : x & 0xffffff;
}

/* clang-format off */
FUNCTION(integer_min, MIN2(a, b))
FUNCTION(integer_max, MAX2(a, b))
static FUNCTION(min3, MIN3(a, b, c))
static FUNCTION(max3, MAX3(a, b, c))
static FUNCTION(median3, MAX2(MIN2(a, b), MIN2(MAX2(a, b), c)))
static FUNCTION_WHERE(clamp, b <= c, CLAMP(a, b, c))
static FUNCTION(absolute, a < 0 ? -a : a)
static FUNCTION(distance, a < b ? b - a : a - b)
static FUNCTION(add_saturated, saturated(op, a + b))
static FUNCTION(sub_saturated, saturated(op, a - b))
static FUNCTION(mad_saturated, saturated_product(op, a, b, c))
static FUNCTION(halving_add, (a + b) >> 1)
static FUNCTION(rounding_add, (a + b + 1) >> 1)
static FUNCTION(mul_high, high_product(a, b, width))
static FUNCTION(mad_high, (uint64_t)high_product(a, b, width) + c)
static FUNCTION_WHERE(mul24, low_24(op, a) == a && low_24(op, b) == b, a * b)
static FUNCTION_WHERE(mad24, low_24(op, a) == a && low_24(op, b) == b, a * b + c)
static FUNCTION(three_way, (a > b) - (a < b))
static FUNCTION(leading_zeros, width - util_last_bit64(x[0]->bits))
static FUNCTION(trailing_zeros, x[0]->bits ? __builtin_ctzll(x[0]->bits) : width)
static FUNCTION(population, util_bitcount64(x[0]->bits))
static FUNCTION(reverse_bits, ((uint64_t)util_bitreverse(x[0]->bits) << 32 | util_bitreverse(x[0]->bits >> 32)) >> (64 - width))
static FUNCTION(reverse_bytes, __builtin_bswap64(x[0]->bits) >> (64 - width))
static FUNCTION(rotate, funnel(x[0]->bits, x[0]->bits, x[1]->bits % width, width))
static FUNCTION(funnel_left, funnel(x[0]->bits, x[1]->bits, x[2]->bits % width, width))
static FUNCTION(funnel_right,
                funnel(x[0]->bits, x[1]->bits, width - x[2]->bits % width, width))
static FUNCTION(identity, a)
static FUNCTION(nonzero, a != 0)
   /* clang-format on */

   static struct cell divide(const struct op *op, const struct cell *const *x)
{
   wide a = value_of(op, x[0]), b = value_of(op, x[1]);
   if (any_unknown(op, x) || b == 0 || (b == -1 && saturated(op, -a) != -a))
      return undefined(op->type.bits);

   /* Both fit 64 bits, which divide much faster than 128. */
   uint64_t quotient =
      is_signed(op) ? (uint64_t)((int64_t)a / (int64_t)b) : (uint64_t)a / (uint64_t)b;
   uint64_t rest = (uint64_t)a - quotient * (uint64_t)b;
   if (op->flags & OP_EXACT && rest)
      return undefined(op->type.bits);
   return known((op->row->name[1] == 'd' ? quotient : rest) & op->mask);
}

static struct cell
extract_bits(const struct op *op, const struct cell *const *x)
{
   uint64_t offset = x[1]->bits, count = x[2]->bits;
   if (any_unknown(op, x) || offset + count > op->type.bits)
      return undefined(op->type.bits);
   if (count == 0)
      return known(0);
   uint64_t field = x[0]->bits >> offset & BITFIELD64_MASK(count);
   return known(is_signed(op) ? signed_value(field, count) & op->mask : field);
}

static struct cell
insert_bits(const struct op *op, const struct cell *const *x)
{
   uint64_t offset = x[2]->bits, count = x[3]->bits;
   if (any_unknown(op, x) || offset + count > op->type.bits)
      return undefined(op->type.bits);
   if (count == 0)
      return known(x[0]->bits);
   uint64_t field = BITFIELD64_RANGE(offset, count);
   return known((x[0]->bits & ~field) | (x[1]->bits << offset & field));
}

/* The wrapped result, and then whether it is not the true one. */
static struct cell
with_overflow(const struct op *op, const struct cell *const *x)
{
   wide a = value_of(op, x[0]), b = value_of(op, x[1]);
   char operation = op->row->name[1];
   wide result = operation == 'a'   ? a + b
                 : operation == 's' ? a - b
                                    : (wide)((unsigned __int128)a * b);
   struct cell wrapped = known((uint64_t)result & BITFIELD64_MASK(op->from.bits));
   if (any_unknown(op, x))
      return undefined(op->type.bits);
   return op->immediate ? known(value_of(op, &wrapped) != result) : wrapped;
}

/* Operations that follow unknown bits one by one */

static uint64_t
lowest(const struct cell *cell)
{
   return cell->bits & ~cell->unknown;
}

static uint64_t
highest(const struct cell *cell)
{
   return cell->bits | cell->unknown;
}

static struct cell
partly_known(const struct op *op, uint64_t bits, uint64_t unknown)
{
   return (struct cell){bits & op->mask, unknown & op->mask};
}

/* `as_signed` and `as_unsigned` are the true results. Wrapping may be poison. */
static struct cell
unless_wrapped(const struct op *op, wide as_signed, wide as_unsigned, uint64_t unknown)
{
   struct cell result = partly_known(op, (uint64_t)as_unsigned, unknown);
   if ((op->flags & OP_NO_SIGNED_WRAP &&
        as_signed != signed_value(result.bits, op->type.bits)) ||
       (op->flags & OP_NO_UNSIGNED_WRAP && as_unsigned != result.bits))
      return undefined(op->type.bits);
   return result;
}

static wide
signed_operand(const struct op *op, const struct cell *cell)
{
   return signed_value(cell->bits, op->from.bits);
}

struct cell
integer_add(const struct op *op, const struct cell *const *x)
{
   uint64_t carries = (lowest(x[0]) + lowest(x[1])) ^ (highest(x[0]) + highest(x[1]));
   return unless_wrapped(op, signed_operand(op, x[0]) + signed_operand(op, x[1]),
                         (wide)x[0]->bits + x[1]->bits,
                         x[0]->unknown | x[1]->unknown | carries);
}

struct cell
integer_sub(const struct op *op, const struct cell *const *x)
{
   uint64_t borrows = (lowest(x[0]) - highest(x[1])) ^ (highest(x[0]) - lowest(x[1]));
   return unless_wrapped(op, signed_operand(op, x[0]) - signed_operand(op, x[1]),
                         (wide)x[0]->bits - x[1]->bits,
                         x[0]->unknown | x[1]->unknown | borrows);
}

struct cell
integer_mul(const struct op *op, const struct cell *const *x)
{
   uint64_t unknown = highest(x[0]) && highest(x[1]) ? x[0]->unknown | x[1]->unknown : 0;
   return unless_wrapped(op, signed_operand(op, x[0]) * signed_operand(op, x[1]),
                         (wide)((unsigned __int128)x[0]->bits * x[1]->bits),
                         unknown | -unknown);
}

/* Metal takes a count modulo the width. */
static struct cell
shift_left(const struct op *op, const struct cell *const *x)
{
   unsigned count = x[1]->bits % op->type.bits;
   if (x[1]->unknown)
      return undefined(op->type.bits);
   wide factor = (wide)1 << count;
   return unless_wrapped(op, signed_operand(op, x[0]) * factor, x[0]->bits * factor,
                         x[0]->unknown << count);
}

static struct cell
shift_right(const struct op *op, const struct cell *const *x)
{
   unsigned count = x[1]->bits % op->type.bits;
   if (x[1]->unknown || (op->flags & OP_EXACT && x[0]->bits & BITFIELD64_MASK(count)))
      return undefined(op->type.bits);
   struct cell unknown = known(x[0]->unknown);
   return partly_known(op, (uint64_t)(value_of(op, x[0]) >> count),
                       (uint64_t)(value_of(op, &unknown) >> count));
}

struct cell
integer_and(const struct op *op, const struct cell *const *x)
{
   return partly_known(op, x[0]->bits & x[1]->bits,
                       (highest(x[0]) & highest(x[1])) ^ (lowest(x[0]) & lowest(x[1])));
}

struct cell
integer_or(const struct op *op, const struct cell *const *x)
{
   return partly_known(op, x[0]->bits | x[1]->bits,
                       (highest(x[0]) | highest(x[1])) ^ (lowest(x[0]) | lowest(x[1])));
}

struct cell
integer_xor(const struct op *op, const struct cell *const *x)
{
   return partly_known(op, x[0]->bits ^ x[1]->bits, x[0]->unknown | x[1]->unknown);
}

static struct cell
reduce(const struct op *op, const struct cell *const *x)
{
   struct cell result = *x[0];
   for (unsigned i = 1; i < op->in_count; i++) {
      const struct cell *pair[] = {&result, x[i]};
      result = op->row->data ? integer_and(op, pair) : integer_or(op, pair);
   }
   return result;
}

struct cell
integer_resize(const struct op *op, const struct cell *const *x)
{
   if (!(op->flags & OP_SIGNED_OPERAND))
      return partly_known(op, x[0]->bits, x[0]->unknown);
   return partly_known(op, signed_value(x[0]->bits, op->from.bits),
                       signed_value(x[0]->unknown, op->from.bits));
}

struct cell
integer_compare(const struct op *op, const struct cell *const *x)
{
   LLVMIntPredicate predicate = op->immediate;
   if (predicate == LLVMIntEQ || predicate == LLVMIntNE) {
      struct cell equal = cells_equal(x[0], x[1]);
      equal.bits ^= predicate == LLVMIntNE;
      return equal;
   }

   /* The predicates run >, >=, <, <=, unsigned and then signed. */
   unsigned relation = (predicate - LLVMIntUGT) % 4;
   uint64_t bias = predicate >= LLVMIntSGT ? BITFIELD64_BIT(op->from.bits - 1) : 0;
   bool swap = relation == 0 || relation == 3, negate = relation & 1;
   struct cell a = {x[swap]->bits ^ bias, x[swap]->unknown};
   struct cell b = {x[!swap]->bits ^ bias, x[!swap]->unknown};

   bool always_less = highest(&a) < lowest(&b), ever_less = lowest(&a) < highest(&b);
   return always_less == ever_less ? known(always_less != negate) : undefined(1);
}

/* Real kernels step a little outside their buffers, even with `inbounds`, and back. */
static bool
is_beyond_any_object(uint64_t address)
{
   int64_t offset =
      (int64_t)(address & BITFIELD64_MASK(ORACLE_ADDRESS_SHIFT)) - ORACLE_BASE;
   return address >> ORACLE_ADDRESS_SHIFT &&
          llabs(offset) > ORACLE_MAX_BUFFER_BYTES - ORACLE_BASE_SLACK;
}

/* x[0] + x[1] * x[2] + immediate, where x[1] has the type op->from. */
struct cell
pointer_offset(const struct op *op, const struct cell *const *x)
{
   if (x[0]->unknown | x[1]->unknown)
      return undefined(64);
   uint64_t bytes = signed_value(x[1]->bits, op->from.bits) * x[2]->bits + op->immediate;
   uint64_t address = address_plus(x[0]->bits, bytes);
   return known(op->flags & OP_IN_BOUNDS && is_beyond_any_object(address) ? NOWHERE
                                                                          : address);
}

/* The inputs end to end, less their lowest `immediate` bits. */
struct cell
regroup_bits(const struct op *op, const struct cell *const *x)
{
   unsigned __int128 bits = 0, unknown = 0;
   for (unsigned i = 0; i < op->in_count; i++) {
      bits |= (unsigned __int128)x[i]->bits << i * op->from.bits;
      unknown |= (unsigned __int128)x[i]->unknown << i * op->from.bits;
   }
   return partly_known(op, (uint64_t)(bits >> op->immediate),
                       (uint64_t)(unknown >> op->immediate));
}

struct cell
select_cell(const struct op *op, const struct cell *const *x)
{
   const struct cell *taken = x[x[0]->bits ? 1 : 2], *other = x[x[0]->bits ? 2 : 1];
   enum float_format format = op->type.format;

   if (likely(!x[0]->unknown) && !(format && op->flags & LLVMFastMathAll))
      return *taken;
   if (!format) {
      return partly_known(op, taken->bits,
                          taken->unknown | other->unknown | (taken->bits ^ other->bits));
   }

   /* Under fast math a select may become a minimum or a product, which flush. */
   struct number a = number_operand(taken, format, op->flags);
   if (x[0]->unknown) {
      struct number b = number_operand(other, format, op->flags);
      double reach = fabs(a.value - b.value) + b.error;
      a.error = reach <= a.error ? a.error : reach;
      a.signless = true;
   }
   return number_cell(a, format);
}

/* The index, and then the vector. */
struct cell
extract_cell(const struct op *op, const struct cell *const *x)
{
   bool valid = !x[0]->unknown && x[0]->bits < op->in_count - 1;
   return valid ? *x[1 + x[0]->bits] : undefined(op->type.bits);
}

/* Element `immediate`, from the index, its old value, the new one and the length. */
struct cell
insert_cell(const struct op *op, const struct cell *const *x)
{
   if (x[0]->unknown || x[0]->bits >= x[3]->bits)
      return undefined(op->type.bits);
   return *x[x[0]->bits == (uint64_t)op->immediate ? 2 : 1];
}

/* A row's data is added to the operation's flags. */
#define SIGNED .data = OP_SIGNED

const struct row integer_rows[] = {
   {"add", integer_add},
   {"sub", integer_sub},
   {"mul", integer_mul},
   {"udiv", divide, .data = OP_DIVIDES},
   {"sdiv", divide, .data = OP_DIVIDES | OP_SIGNED},
   {"urem", divide, .data = OP_DIVIDES},
   {"srem", divide, .data = OP_DIVIDES | OP_SIGNED},
   {"shl", shift_left, .data = OP_DIVIDES},
   {"lshr", shift_right, .data = OP_DIVIDES},
   {"ashr", shift_right, .data = OP_DIVIDES | OP_SIGNED},
   {"and", integer_and},
   {"or", integer_or},
   {"xor", integer_xor},
   {"icmp", integer_compare},
   {"resize", integer_resize},
   {"sext", integer_resize, .data = OP_SIGNED_OPERAND},

   {"any", .across = reduce, .data = false},
   {"all", .across = reduce, .data = true},
   {"min", integer_min},
   {"max", integer_max},
   {"min3", min3},
   {"max3", max3},
   {"median3", median3},
   {"clamp.s", clamp},
   {"clamp.u", clamp},
   {"abs.u", identity},
   {"abs", absolute, SIGNED},
   {"abs_diff", distance},
   {"add_sat", add_saturated},
   {"sub_sat", sub_saturated},
   {"mad_sat", mad_saturated},
   {"hadd", halving_add},
   {"rhadd", rounding_add},
   {"mul_hi", mul_high},
   {"mad_hi", mad_high},
   {"mul24", mul24},
   {"mad24", mad24},
   {"clz", leading_zeros},
   {"ctz", trailing_zeros},
   {"popcount", population},
   {"reverse_bits", reverse_bits},
   {"rotate", rotate},
   {"extract_bits", extract_bits},
   {"insert_bits", insert_bits},

   {"umin", integer_min},
   {"umax", integer_max},
   {"smin", integer_min, SIGNED},
   {"smax", integer_max, SIGNED},
   {"uadd.sat", add_saturated},
   {"usub.sat", sub_saturated},
   {"sadd.sat", add_saturated, SIGNED},
   {"ssub.sat", sub_saturated, SIGNED},
   {"uadd.with.overflow", with_overflow},
   {"usub.with.overflow", with_overflow},
   {"umul.with.overflow", with_overflow},
   {"sadd.with.overflow", with_overflow, SIGNED},
   {"ssub.with.overflow", with_overflow, SIGNED},
   {"smul.with.overflow", with_overflow, SIGNED},
   {"ucmp", three_way},
   {"scmp", three_way, SIGNED},
   {"ctlz", leading_zeros},
   {"cttz", trailing_zeros},
   {"ctpop", population},
   {"bitreverse", reverse_bits},
   {"bswap", reverse_bytes},
   {"fshl", funnel_left},
   {"fshr", funnel_right},
   {"expect", identity},
   {"normalize_function_constant_predicate", nonzero},
   {0},
};
