/* Float instructions and Metal's math library, with the bounds of its section 8.4. */
#include "number.h"

#define EPSILON 0x1p-23

#define FAST_FUNCTION_FLAGS \
   (LLVMFastMathNoNaNs | LLVMFastMathNoInfs | LLVMFastMathNoSignedZeros)

enum {
   ORDERS = 1 << 0, /* it may take either of two zeros */
   ROOT = 1 << 1,   /* the approximate-function flag makes it the fast one */
   POWER = 1 << 2,  /* the fast one has no value for a root of -infinity */
};

static struct number
operand(const struct op *op, const struct cell *cell)
{
   return number_operand(cell, op->from.format, op->flags);
}

static struct number
negated(struct number x)
{
   x.value = -x.value;
   return x;
}

static struct cell
apply(const struct op *op, const struct row *row, const struct cell *const *cells)
{
   enum float_format format = op->type.format;
   unsigned flags = op->flags | (op->flags & OP_FAST ? FAST_FUNCTION_FLAGS : 0);
   unsigned count = row->unary ? 1 : row->binary ? 2 : 3;
   struct number x[3] = {0};
   bool minus_zero = false;

   for (unsigned i = 0; i < count; i++) {
      x[i] = number_operand(cells[i], format, flags);
      minus_zero |= x[i].value == 0 && (x[i].signless || signbit(x[i].value));
   }

   struct number result = number_apply(row, x, format);
   result.signless |= minus_zero && row->data & ORDERS;

   bool fast =
      flags & OP_FAST || (row->data & ROOT &&
                          flags & (LLVMFastMathApproxFunc | LLVMFastMathAllowReciprocal));
   if (isfinite(result.value)) {
      double size = fabs(result.value) + result.error;
      double ulp = size * formats[format].epsilon;

      /* What rounds to zero here may round to the least denormal there. */
      if (size == 0 && keeps_denormals(format, flags))
         ulp = fabs(number_apply(row, x, FORMAT_FLOAT).value) * formats[format].epsilon;
      if (fast && row->fast_error)
         result.error +=
            row->fast_error(x, size) + (format == FORMAT_FLOAT ? 1 : 2) * ulp;
      else if (row->ulps)
         result.error += ((format == FORMAT_FLOAT ? row->ulps : 1) + 0.5) * ulp;
   }
   if (fast && row->data & POWER && x[0].value == -INFINITY &&
       x[1].value != trunc(x[1].value))
      result.error = INFINITY;
   return number_result(result, x, count, format, flags);
}

static struct cell
function(const struct op *op, const struct cell *const *x)
{
   return apply(op, op->row, x);
}

/* True values */

#define VALUE(name, expression, ...) \
   static double name(__VA_ARGS__)   \
   {                                 \
      return expression;             \
   }

/* clang-format off */
VALUE(sum, a + b, double a, double b)
VALUE(difference, a - b, double a, double b)
VALUE(product, a * b, double a, double b)
VALUE(quotient, a / b, double a, double b)
VALUE(negative, -x, double x)
VALUE(reciprocal, 1 / x, double x)
VALUE(rsqrt_of, 1 / sqrt(x), double x)
VALUE(exp10_of, pow(10, x), double x)
VALUE(powr_of, x < 0 ? NAN : x == 0 || isinf(x) || x == 1 || y == 0 ? exp2(y * log2(x))
                                                                     : pow(x, y),
      double x, double y)
VALUE(sinpi_of, x == trunc(x) ? x * 0 : sin(M_PI * remainder(x, 2)), double x)
VALUE(cospi_of, sin(M_PI * (0.5 - fabs(remainder(x, 2)))), double x)
VALUE(tanpi_of, sinpi_of(x) / cospi_of(x), double x)
VALUE(sign_of, isnan(x) ? 0 : x == 0 ? x : copysign(1, x), double x)
VALUE(step_of, x < edge ? 0 : 1, double edge, double x)
VALUE(saturate_of, fmin(fmax(x, 0), 1), double x)
VALUE(clamp_of, fmin(fmax(x, low), high), double x, double low, double high)
VALUE(min3_of, fmin(fmin(a, b), c), double a, double b, double c)
VALUE(max3_of, fmax(fmax(a, b), c), double a, double b, double c)
VALUE(median3_of, fmax(fmin(a, b), fmin(fmax(a, b), c)), double a, double b, double c)
VALUE(minimum_of, isnan(a) || isnan(b) ? NAN : fmin(a, b), double a, double b)
VALUE(maximum_of, isnan(a) || isnan(b) ? NAN : fmax(a, b), double a, double b)
/* clang-format on */

/* Rounded to odd, so that rounding it again to a narrower format is rounding once. */
static double
fused(double a, double b, double c)
{
   double p = a * b, s = p + c, from_c = s - p;
   double lost = (p - (s - from_c)) + (c - from_c);
   if (!isfinite(s) || lost == 0 || dui(s) & 1)
      return s;
   return nextafter(s, lost > 0 ? INFINITY : -INFINITY);
}

/* Error bounds */

#define BOUND(name, expression)                                 \
   static double name(const struct number *x, double result)    \
   {                                                            \
      UNUSED double a = fabs(x[0].value), b = fabs(x[1].value); \
      return expression;                                        \
   }

static double
exp2_error(double exponent, double result)
{
   return result == 0 ? 0 : (3 + floor(fabs(2 * exponent))) * EPSILON * result;
}

static double
log2_error(double x)
{
   return x >= 0.5 && x <= 2 ? 0x1p-22 : 2 * EPSILON * fabs(log2(x));
}

/* Metal bounds it up to pi only. Beyond, the reduction loses the argument's last bits. */
static double
sine_error(double x)
{
   return 0x1p-13 * MAX2(1, x / M_PI);
}

static double
tangent_error(double x, double result)
{
   double room = fabs(cos(x)) - sine_error(x);
   return room > 0 ? sine_error(x) * (1 + result) / room + 3 * EPSILON * result
                   : INFINITY;
}

/* As exp2(y * log2(|x|)). */
static double
fast_pow(const struct number *x, double result)
{
   double base = fabs(x[0].value), y = x[1].value;
   if (y == 0 && x[1].error == 0)
      return 0;
   if (result == 0 || base == 0)
      return result;
   double exponent = y * log2(base);
   double slip = fabs(y) * log2_error(base) + EPSILON * fabs(exponent);
   return exp2_error(exponent, result) + result * (exp2(slip) - 1);
}

/* clang-format off */
BOUND(fast_divide, b > 0x1p126 ? INFINITY : 2.5 * EPSILON * result + x[0].latent / b)
BOUND(fast_root, 3 * EPSILON * result)
BOUND(fast_exp, exp2_error(a, result))
BOUND(fast_exp10, exp2_error(a * M_LN10 / M_LN2, result))
BOUND(fast_log, a >= 0.5 && a <= 2 ? 0x1p-21 : 3 * EPSILON * result)
BOUND(fast_log2, log2_error(a))
BOUND(fast_sin, sine_error(a))
BOUND(fast_sinpi, sine_error(a * M_PI))
BOUND(fast_tan, tangent_error(a, result))
BOUND(fast_tanpi, tangent_error(a * M_PI, result))
BOUND(fast_arc, 5 * EPSILON * result)
/* Metal defines it by a fast quotient, which has no bound for such a divisor. */
BOUND(fast_atan2, (a <= x[0].error && b <= x[1].error) || b > 0x1p126 ? INFINITY : 8 * EPSILON * result)
BOUND(fast_hyperbolic, exp2_error(a, cosh(a)) * 2)
BOUND(fast_tanh, a > 44 ? INFINITY : 8 * EPSILON)
BOUND(fast_asinh, 0x1p-21 + 4 * EPSILON * (result + (x[0].value < 0 ? a * a : 0)))
BOUND(fast_acosh, 0x1p-21 + 4 * EPSILON * (result + 1 / sqrt(a * a - 1)))
BOUND(fast_atanh, 0x1p-20 + 4 * EPSILON * result)
BOUND(fast_fmod, fabs(remainder(a, b)) <= 4 * EPSILON * a ? b + 2 * EPSILON * a : 2 * EPSILON * a)
/* clang-format on */

/* Poles, jumps and whole periods that lie between the ends of an interval */

static bool
spans_zero(struct number x)
{
   return x.error > 0 && x.error >= fabs(x.value);
}

#define JUMP(name, condition)                 \
   static double name(const struct number *x) \
   {                                          \
      return (condition) ? INFINITY : 0;      \
   }

/* clang-format off */
JUMP(first_pole, spans_zero(x[0]))
JUMP(second_pole, spans_zero(x[1]))
JUMP(period, x[0].error > 0.25)
JUMP(tan_pole, fabs(cos(x[0].value)) < 2 * x[0].error)
JUMP(tanpi_pole, fabs(cospi_of(x[0].value)) < 8 * x[0].error)
JUMP(atan2_cut, spans_zero(x[0]) && x[1].value <= x[1].error)
JUMP(pow_pole, spans_zero(x[0]) || (x[0].value < 0 && x[1].error > 0))
JUMP(fmod_step, fabs(remainder(x[0].value, x[1].value)) <
                   2 * (x[0].error + x[1].error * fabs(x[0].value / x[1].value)))
/* clang-format on */

/* Arithmetic */

static struct cell
add_or_subtract(const struct op *op, const struct cell *const *x)
{
   struct number terms[] = {operand(op, x[0]), operand(op, x[1])};
   if (!(op->flags & LLVMFastMathAllowReassoc))
      return function(op, x);
   if (op->row->binary == difference)
      terms[1] = negated(terms[1]);
   return number_sum(terms, 2, op->type.format, op->flags);
}

static struct cell
multiply(const struct op *op, const struct cell *const *x)
{
   if (!(op->flags & (LLVMFastMathAllowReassoc | LLVMFastMathAllowContract)))
      return function(op, x);

   struct number a = operand(op, x[0]), b = operand(op, x[1]);
   struct number term = number_product(a, b, op->type.format, op->flags);
   return number_sum(&term, 1, op->type.format, op->flags);
}

/* Fused or not. */
static struct cell
multiply_add(const struct op *op, const struct cell *const *x)
{
   struct number terms[] = {
      number_product(operand(op, x[0]), operand(op, x[1]), op->type.format, op->flags),
      operand(op, x[2]),
   };
   return number_sum(terms, 2, op->type.format, op->flags);
}

static struct cell
fused_multiply_add(const struct op *op, const struct cell *const *x)
{
   return op->flags & OP_UNFUSED ? multiply_add(op, x) : function(op, x);
}

static struct cell
dot(const struct op *op, const struct cell *const *x)
{
   struct number terms[MAX_INPUTS / 2];
   unsigned count = op->in_count / 2;
   for (unsigned i = 0; i < count; i++) {
      terms[i] = number_product(operand(op, x[i]), operand(op, x[count + i]),
                                op->type.format, op->flags);
   }
   return number_sum(terms, count, op->type.format, op->flags);
}

/* As x + (y - x) * a, or as x * (1 - a) + y * a. */
static struct cell
mix(const struct op *op, const struct cell *const *x)
{
   struct number from = operand(op, x[0]), a = operand(op, x[2]);
   struct number terms[] = {
      from,
      number_product(operand(op, x[1]), a, op->type.format, op->flags),
      negated(number_product(from, a, op->type.format, op->flags)),
   };
   return number_sum(terms, 3, op->type.format,
                     op->flags | LLVMFastMathNoNaNs | LLVMFastMathNoInfs);
}

/* A function that Metal leaves undefined for some arguments. */
static struct cell
clamp(const struct op *op, const struct cell *const *x)
{
   bool ordered =
      !(number_end(operand(op, x[1]), true) > number_end(operand(op, x[2]), false));
   return ordered ? function(op, x) : undefined(op->type.bits);
}

static struct cell
fract(const struct op *op, const struct cell *const *x)
{
   enum float_format format = op->type.format;
   struct number a = operand(op, x[0]);
   if (floor(number_end(a, false)) != floor(number_end(a, true)) && !isnan(a.value))
      return undefined(op->type.bits);

   double below_one = 1 - formats[format].epsilon / 2;
   double value = isinf(a.value) ? 0 : a.value - floor(a.value);
   struct number result = {.value = value > below_one ? below_one : value,
                           .signless = true};
   if (a.error > 0 || (op->flags & OP_FAST && value > below_one))
      result.error = a.error + formats[format].epsilon / 2;
   return isinf(a.value) ? undefined(op->type.bits)
                         : number_result(result, &a, 1, format, op->flags);
}

static struct cell
scale(const struct op *op, const struct cell *const *x)
{
   struct number a = operand(op, x[0]);
   int exponent = CLAMP((int32_t)x[1]->bits, -400, 400);
   struct number factor = {ldexp(1, exponent), x[1]->unknown ? INFINITY : 0};
   struct number factors[] = {a, factor};
   struct number result =
      number_apply(&(struct row){.binary = product}, factors, op->type.format);
   return number_result(result, &a, 1, op->type.format, op->flags);
}

static struct cell
next_after(const struct op *op, const struct cell *const *x)
{
   struct number from = operand(op, x[0]), to = operand(op, x[1]);
   if (from.error != 0 || to.error != 0)
      return undefined(op->type.bits);

   struct number result = isnan(from.value) ? from : to;
   if (from.value == 0 && islessgreater(to.value, 0))
      result = keeps_denormals(op->type.format, op->flags)
                  ? (struct number){copysign(0x1p-24, to.value)}
                  : (struct number){.error = formats[op->type.format].smallest};
   else if (islessgreater(from.value, to.value))
      result = (struct number){
         float_decode(x[0]->bits + ((to.value > from.value) == (from.value > 0) ? 1 : -1),
                      op->type.format)};
   return number_result(result, &from, 1, op->type.format, op->flags);
}

static struct cell
exponent(const struct op *op, const struct cell *const *x)
{
   struct number a = operand(op, x[0]);
   int low = ilogb(number_end(a, false)), high = ilogb(number_end(a, true));
   if (low != high || spans_zero(a) || a.value == 0 || !isfinite(a.value))
      return undefined(op->type.bits);
   return known((uint64_t)low & op->mask);
}

struct cell
float_min(const struct op *op, const struct cell *const *x)
{
   return apply(op, &(struct row){.binary = fmin, .data = ORDERS}, x);
}

struct cell
float_max(const struct op *op, const struct cell *const *x)
{
   return apply(op, &(struct row){.binary = fmax, .data = ORDERS}, x);
}

/* A predicate's four bits say which of these relations make it true. */
static struct cell
compare(const struct op *op, const struct cell *const *x)
{
   enum {
      EQUAL = 1,
      GREATER = 2,
      LESS = 4,
      UNORDERED = 8
   };
   struct number a = operand(op, x[0]), b = operand(op, x[1]);
   if (!(a.error + b.error < INFINITY))
      return undefined(1);

   double a_low = number_end(a, false), a_high = number_end(a, true);
   double b_low = number_end(b, false), b_high = number_end(b, true);
   unsigned possible = (a_low < b_high ? LESS : 0) | (a_high > b_low ? GREATER : 0) |
                       (a_low <= b_high && a_high >= b_low ? EQUAL : 0) |
                       (isunordered(a.value, b.value) ? UNORDERED : 0);
   unsigned true_for = possible & op->immediate;
   return true_for && true_for != possible ? undefined(1) : known(true_for != 0);
}

/* Functions with a second result, which goes through their pointer */

enum {
   SINCOS,
   MODF,
   FREXP
};

static struct cell
split(const struct op *op, const struct cell *x, struct cell *second)
{
   if (op->row->data == SINCOS) {
      *second = apply(op, find_row(float_rows, "cos"), &x);
      return apply(op, find_row(float_rows, "sin"), &x);
   }

   struct number a = operand(op, x), first = a;
   if (op->row->data == MODF) {
      *second = apply(op, find_row(float_rows, "trunc"), &x);
      first.value = copysign(isinf(a.value) ? 0 : a.value - trunc(a.value), a.value);
   } else {
      int power;
      first.value = frexp(a.value, &power);
      first.error = ldexp(a.error, -power);
      bool steady = a.error < fabs(a.value) &&
                    ilogb(number_end(a, false)) == ilogb(number_end(a, true));
      *second = isfinite(a.value) && (steady || a.error == 0) ? known((uint32_t)power)
                                                              : undefined(32);
   }
   if (a.error > 0 && (second->error > 0 || (!second->format && second->unknown)))
      first.error = INFINITY;
   return number_result(first, &a, 1, op->type.format, op->flags);
}

static void
run_split(struct warp *w, const struct op *op)
{
   sources_t sources = operand_sources(w, op) | SOURCE_FLOAT;
   struct leaf type = op->row->data == FREXP ? (struct leaf){.bits = 32} : op->type;

   for (unsigned i = 0; i < op->result->layout->count; i++) {
      struct cell *first = write_lanes(w, op->result->regs[i], sources);
      u_foreach_bit (lane, w->active) {
         struct cell second;
         first[lane] = split(op, operand_cell(w, op, 0, i, lane), &second);

         uint64_t address = certain(w, op, operand_reg(op, 1, 0), lane);
         struct place place =
            place_of(w, op, lane, address + (uint64_t)i * leaf_bytes(type),
                     leaf_bytes(type), 1, sources);
         memory_store(&place, type, second, sources);
      }
   }
}

#define EXACT(name, arity, f, ...) {name, function, .arity = f, __VA_ARGS__}
#define WITHIN(name, arity, f, precise, fast, ...) \
   EXACT(name, arity, f, .ulps = precise, .fast_error = fast, __VA_ARGS__)

const struct row float_rows[] = {
   {"fadd", add_or_subtract, .binary = sum},
   {"fsub", add_or_subtract, .binary = difference},
   {"fmul", multiply, .binary = product},
   {"fcmp", compare},
   WITHIN("fdiv", binary, quotient, 0, fast_divide, .jump = second_pole, .data = ROOT),
   WITHIN("frem", binary, fmod, 0, fast_fmod, .jump = fmod_step, .data = ROOT),
   EXACT("fneg", unary, negative),

   {"fma", fused_multiply_add, .ternary = fused},
   {"fmuladd", multiply_add},
   {"dot", .across = dot},
   {"mix", mix},
   {"fract", fract},
   {"ldexp", scale},
   {"nextafter", next_after},
   {"ilogb", exponent},
   {"sincos", .run = run_split, .data = SINCOS},
   {"modf", .run = run_split, .data = MODF},
   {"frexp", .run = run_split, .data = FREXP},

   EXACT("fabs", unary, fabs),
   EXACT("copysign", binary, copysign),
   EXACT("sign", unary, sign_of),
   EXACT("step", binary, step_of),
   EXACT("floor", unary, floor),
   EXACT("ceil", unary, ceil),
   EXACT("trunc", unary, trunc),
   EXACT("round", unary, round),
   EXACT("rint", unary, rint),
   EXACT("nearbyint", unary, rint),
   EXACT("roundeven", unary, rint),
   EXACT("fdim", binary, fdim),

   {"fmin", float_min},
   {"fmax", float_max},
   {"min", float_min},
   {"max", float_max},
   {"minnum", float_min},
   {"maxnum", float_max},
   {"clamp", clamp, .ternary = clamp_of, .data = ORDERS},
   EXACT("minimum", binary, minimum_of, .data = ORDERS),
   EXACT("maximum", binary, maximum_of, .data = ORDERS),
   EXACT("saturate", unary, saturate_of, .data = ORDERS),
   EXACT("fmin3", ternary, min3_of, .data = ORDERS),
   EXACT("fmax3", ternary, max3_of, .data = ORDERS),
   EXACT("fmedian3", ternary, median3_of, .data = ORDERS),

   WITHIN("divide", binary, quotient, 0, fast_divide, .jump = second_pole, .data = ROOT),
   WITHIN("recip", unary, reciprocal, 0, fast_root, .jump = first_pole, .data = ROOT),
   WITHIN("fmod", binary, fmod, 0, fast_fmod, .jump = fmod_step),
   WITHIN("sqrt", unary, sqrt, 0, fast_root, .data = ROOT),
   WITHIN("rsqrt", unary, rsqrt_of, 0, fast_root, .data = ROOT),
   WITHIN("exp", unary, exp, 4, fast_exp),
   WITHIN("exp2", unary, exp2, 4, fast_exp),
   WITHIN("exp10", unary, exp10_of, 4, fast_exp10),
   WITHIN("log", unary, log, 4, fast_log),
   WITHIN("log2", unary, log2, 4, fast_log2),
   WITHIN("log10", unary, log10, 4, fast_log),
   WITHIN("pow", binary, pow, 16, fast_pow, .jump = pow_pole, .data = POWER),
   WITHIN("powr", binary, powr_of, 16, fast_pow, .jump = pow_pole),
   WITHIN("sin", unary, sin, 4, fast_sin, .jump = period),
   WITHIN("cos", unary, cos, 4, fast_sin, .jump = period),
   WITHIN("tan", unary, tan, 6, fast_tan, .jump = tan_pole),
   WITHIN("sinpi", unary, sinpi_of, 4, fast_sinpi, .jump = period),
   WITHIN("cospi", unary, cospi_of, 4, fast_sinpi, .jump = period),
   WITHIN("tanpi", unary, tanpi_of, 6, fast_tanpi, .jump = tanpi_pole),
   WITHIN("asin", unary, asin, 4, fast_arc),
   WITHIN("acos", unary, acos, 4, fast_arc),
   WITHIN("atan", unary, atan, 5, fast_arc),
   WITHIN("atan2", binary, atan2, 6, fast_atan2, .jump = atan2_cut),
   WITHIN("sinh", unary, sinh, 4, fast_hyperbolic),
   WITHIN("cosh", unary, cosh, 4, fast_hyperbolic),
   WITHIN("tanh", unary, tanh, 5, fast_tanh),
   WITHIN("asinh", unary, asinh, 4, fast_asinh),
   WITHIN("acosh", unary, acosh, 4, fast_acosh),
   WITHIN("atanh", unary, atanh, 5, fast_atanh),
   {0},
};
