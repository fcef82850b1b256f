/* Calls to the functions of functions.def: which form is meant, and in what format. */
#include "sequences.h"

enum math_function {
#define FUNCTION(name, signature, halves) FUNCTION_##name,
#include "functions.def"
#undef FUNCTION

   /* A row's data is a function and these. */
   FUNCTION_MASK = 0xff,
   NAMED_FAST = 0x100,
   FAST_IF_FLAGGED = 0x200,
};

enum halves {
   AS_HALF,
   AS_HALF_IF_FAST,
   IN_FLOAT,
};

static const struct {
   nir_def *(*build)(nir_builder *b, nir_def **x, enum precision precision);
   enum halves halves;
} functions[] = {
#define FUNCTION(name, signature, halves) {math_##name, halves},
#include "functions.def"
#undef FUNCTION
};

/* Apple's compiler puts `fast` on every call of a fast-math module, those to precise::
 * functions too. So only the name picks an air.* function's form, except for the square
 * roots of halves, which have one name.
 */
static bool
is_fast(const struct frontend *fe, int data, enum format format)
{
   bool by_flags = format == HALF
                      ? functions[data & FUNCTION_MASK].halves == AS_HALF_IF_FAST
                      : data & FAST_IF_FLAGGED;
   return (data & NAMED_FAST) ||
          (by_flags && (fe_fast_math(fe) & LLVMFastMathApproxFunc));
}

static nir_def *
evaluate(struct frontend *fe, int data, enum format format, nir_def **x, unsigned count)
{
   nir_builder *b = &fe->b;
   keep_infinities(b);
   enum math_function function = data & FUNCTION_MASK;
   enum precision precision = is_fast(fe, data, format) ? FAST
                              : format == HALF          ? FOR_HALF
                                                        : PRECISE;
   enum halves halves = functions[function].halves;
   bool in_float = halves == IN_FLOAT || (halves == AS_HALF_IF_FAST && precision != FAST);
   if (in_float && precision != FAST) {
      be_strict(b);
      fe->shader->exact_sequences += precision == PRECISE || halves == AS_HALF_IF_FAST;
   }
   if (format == HALF && !in_float)
      return functions[function].build(b, x, precision);

   nir_def *wide[3];
   for (unsigned i = 0; i < count; i++)
      wide[i] = x[i]->bit_size == 16 ? math_widen(b, x[i], format) : x[i];
   return math_narrow(b, functions[function].build(b, wide, precision), format);
}

static nir_def *
call_function(struct frontend *fe, const struct call *call, nir_def **x)
{
   return evaluate(fe, call->row->data, math_format(call->type), x, call->operand_count);
}

/* Returns the sine and stores the cosine. */
static struct value *
sine_and_cosine(struct frontend *fe, const struct call *call)
{
   const struct value *x = fe_value(fe, call_operand(call, 0));
   struct value *sine = fe_new_value(fe, x->count);
   struct value *cosine = fe_new_value(fe, x->count);
   enum format format = math_format(call->type);
   for (unsigned i = 0; i < x->count; i++) {
      nir_def *angle = x->lane[i];
      sine->lane[i] = evaluate(fe, FUNCTION_sin | call->row->data, format, &angle, 1);
      cosine->lane[i] = evaluate(fe, FUNCTION_cos | call->row->data, format, &angle, 1);
   }
   fe_store(fe, call_operand(call, 1), call->type, call->bits / 8, cosine);
   return sine;
}

#define ALIAS(name, signature, function) \
   {name, signature, call_function, .data = FUNCTION_##function | FAST_IF_FLAGGED}

const struct intrinsic math_function_intrinsics[] = {
#define FUNCTION(name, signature, halves)                             \
   {"air." #name, signature, call_function, .data = FUNCTION_##name}, \
      {"air.fast_" #name, signature, call_function,                   \
       .data = FUNCTION_##name | NAMED_FAST},
#include "functions.def"
#undef FUNCTION

   {"air.sincos", "F F p0", .emit = sine_and_cosine},
   {"air.fast_sincos", "F F p0", .emit = sine_and_cosine, .data = NAMED_FAST},

   /* Older compilers call a library routine, whose operand allows a fast form. */
   ALIAS("___metal_fract_*", "F F i32", fract),

   ALIAS("air.min", "F F F", fmin),
   ALIAS("air.max", "F F F", fmax),
   ALIAS("llvm.minnum", "F F F", fmin),
   ALIAS("llvm.maxnum", "F F F", fmax),
   ALIAS("llvm.fabs", "F F", fabs),
   ALIAS("llvm.floor", "F F", floor),
   ALIAS("llvm.ceil", "F F", ceil),
   ALIAS("llvm.trunc", "F F", trunc),
   ALIAS("llvm.rint", "F F", rint),
   ALIAS("llvm.nearbyint", "F F", rint),
   ALIAS("llvm.roundeven", "F F", rint),
   ALIAS("llvm.round", "F F", round),
   ALIAS("llvm.sqrt", "F F", sqrt),
   ALIAS("llvm.exp", "F F", exp),
   ALIAS("llvm.exp2", "F F", exp2),
   ALIAS("llvm.log", "F F", log),
   ALIAS("llvm.log2", "F F", log2),
   ALIAS("llvm.log10", "F F", log10),
   ALIAS("llvm.pow", "F F F", pow),
   ALIAS("llvm.sin", "F F", sin),
   ALIAS("llvm.cos", "F F", cos),
   {0},
};
