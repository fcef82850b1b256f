/* Shows where the hardware may flush a denormal half.
 *
 * Forwards, it bounds how small each value can be: a converted integer is never between
 * 0 and 1, nor is a sum of two such. Backwards, it finds the values that only reach a
 * colour output, through sums and factors of at most 1. Flushing one of those moves the
 * colour by less than 2^-14, and each component has a budget of such moves.
 */

#include "half_facts.h"

#include "airlift/abi.h"

constexpr unsigned COMPONENTS = 4;

/* Below any exponent that matters, and still that after a few sums. */
constexpr int UNBOUNDED = -1000;
constexpr int HALF_MANTISSA = 10;

struct fact {
   /* Unless it is zero, the value is at least 2^least, and a multiple of 2^grain. */
   int16_t least, grain;
   enum : uint8_t {
      ANY_SIZE,
      SIGNED_UNIT, /* from -1 to 1 */
      UNIT,        /* from 0 to 1 */
   } size;

   uint8_t paths[COMPONENTS]; /* to each component of a colour */
   bool escapes;              /* to anything else */
   bool is_copied_out;        /* with no arithmetic on the way */
   bool is_in_budget;
};

struct half_facts {
   unsigned count;
   struct fact facts[];
};

static struct fact *
fact_of(const struct half_facts *facts, nir_scalar value)
{
   assert(value.def->index < facts->count);
   return (struct fact *)&facts
      ->facts[value.def->index * COMPONENTS + value.comp % COMPONENTS];
}

/* NaN if it is not a constant float. */
static double
constant_of(nir_scalar value)
{
   bool is_float = value.def->bit_size == 16 || value.def->bit_size == 32;
   return is_float && nir_scalar_is_const(value) ? nir_scalar_as_float(value) : NAN;
}

/* A half of 1/4 or more swallows a denormal, and cancels to no less than 2^-13. */
static bool
is_large_addend(nir_scalar value)
{
   return value.def->bit_size == 16 && fabs(constant_of(value)) >= 0.25;
}

/* Forwards */

static struct fact
whole_number(bool is_unit)
{
   return (struct fact){.size = is_unit ? UNIT : ANY_SIZE};
}

static struct fact
either(struct fact a, struct fact b)
{
   return (struct fact){MIN2(a.least, b.least), MIN2(a.grain, b.grain),
                        MIN2(a.size, b.size)};
}

static struct fact
at_least(int exponent, unsigned bits)
{
   return (struct fact){exponent, bits == 16 ? exponent - HALF_MANTISSA : UNBOUNDED};
}

static struct fact
constant_fact(double value)
{
   if (value == 0 || !isfinite(value))
      return whole_number(value == 0);

   int exponent = ilogb(value);
   uint32_t significand = (uint32_t)ldexp(fabs(value), 23 - exponent);
   return (struct fact){exponent, exponent - 23 + __builtin_ctz(significand),
                        fabs(value) > 1 ? ANY_SIZE
                        : value > 0     ? UNIT
                                        : SIGNED_UNIT};
}

static bool
is_one_minus_unit(const struct half_facts *facts, nir_scalar one, nir_scalar negated)
{
   return constant_of(one) == 1 && nir_scalar_is_alu(negated) &&
          nir_scalar_alu_op(negated) == nir_op_fneg &&
          fact_of(facts, nir_scalar_chase_alu_src(negated, 0))->size == UNIT;
}

static struct fact
sum_fact(const struct half_facts *facts, nir_scalar a, nir_scalar b)
{
   int grain = MIN2(fact_of(facts, a)->grain, fact_of(facts, b)->grain);
   if (is_large_addend(a) || is_large_addend(b))
      grain = MAX2(grain, HALF_MIN_EXPONENT + 1);

   bool is_unit = is_one_minus_unit(facts, a, b) || is_one_minus_unit(facts, b, a);
   return (struct fact){grain, grain, is_unit ? UNIT : ANY_SIZE};
}

static struct fact
alu_fact(const struct half_facts *facts, nir_alu_instr *alu)
{
   unsigned last = nir_op_infos[alu->op].num_inputs - 1, bits = alu->def.bit_size;
   nir_scalar first = alu_operand(alu, last ? last - 1 : 0),
              second = alu_operand(alu, last);
   struct fact a = *fact_of(facts, first), b = *fact_of(facts, second);

   switch (alu->op) {
   case nir_op_b2f16:
   case nir_op_b2f32:
      return whole_number(true);
   case nir_op_i2f16:
   case nir_op_u2f16:
   case nir_op_i2f32:
   case nir_op_u2f32:
   case nir_op_ffloor:
   case nir_op_fceil:
   case nir_op_ftrunc:
   case nir_op_fround_even:
   case nir_op_fsign:
      return whole_number(false);
   case nir_op_fsat:
      return (struct fact){MIN2(a.least, 0), MIN2(a.grain, 0), UNIT};
   case nir_op_fneg:
      return (struct fact){a.least, a.grain, MIN2(a.size, SIGNED_UNIT)};
   case nir_op_fmax:
      if (constant_of(first) > 0 || constant_of(second) > 0)
         return at_least(constant_of(first) > 0 ? a.least : b.least, bits);
      return either(a, b);
   case nir_op_mov:
   case nir_op_fabs:
   case nir_op_fmin:
   case nir_op_bcsel:
   case nir_op_f2f16:
   case nir_op_f2f32:
      return either(a, b);
   case nir_op_fadd:
      return sum_fact(facts, first, second);
   case nir_op_fmul:
      return (struct fact){CLAMP(a.least + b.least, UNBOUNDED, 0),
                           CLAMP(a.grain + b.grain, UNBOUNDED, 0), MIN2(a.size, b.size)};
   case nir_op_fsqrt:
   case nir_op_frsq:
      return at_least(bits == 16 ? -12 : UNBOUNDED, bits);
   default:
      return at_least(UNBOUNDED, 32);
   }
}

static bool
bound(nir_def *def, void *data)
{
   struct half_facts *facts = data;
   nir_instr *instr = nir_def_instr(def);

   for (unsigned i = 0; i < def->num_components; i++) {
      nir_scalar value = nir_get_scalar(def, i);
      struct fact fact = at_least(UNBOUNDED, 32);

      if (!isnan(constant_of(value))) {
         fact = constant_fact(constant_of(value));
      } else if (instr->type == nir_instr_type_alu && def->num_components == 1) {
         fact = alu_fact(facts, nir_instr_as_alu(instr));
      } else if (instr->type == nir_instr_type_phi) {
         fact = whole_number(true);
         nir_foreach_phi_src (source, nir_instr_as_phi(instr)) {
            bool comes_round = source->pred->index >= instr->block->index;
            fact = either(fact, comes_round
                                   ? at_least(UNBOUNDED, 32)
                                   : *fact_of(facts, nir_get_scalar(source->src.ssa, i)));
         }
      }
      *fact_of(facts, value) = fact;
   }
   return true;
}

/* Backwards */

static bool
escape(nir_src *source, void *facts)
{
   for (unsigned i = 0; i < source->ssa->num_components; i++)
      fact_of(facts, nir_get_scalar(source->ssa, i))->escapes = true;
   return true;
}

static void
pass_back(struct fact *operand, const struct fact *result, bool is_copy)
{
   operand->escapes |= result->escapes;
   operand->is_copied_out |= is_copy && result->is_copied_out;
   for (unsigned c = 0; c < COMPONENTS; c++)
      operand->paths[c] = MIN2(operand->paths[c] + result->paths[c], UINT8_MAX);
}

static bool
is_copy(nir_op op)
{
   return nir_op_is_vec_or_mov(op) || op == nir_op_bcsel || op == nir_op_f2f16 ||
          op == nir_op_f2f32;
}

/* Whether the result moves by no more than this operand does. */
static bool
passes_on(const struct half_facts *facts, nir_alu_instr *alu, unsigned index)
{
   switch (alu->op) {
   case nir_op_fmul:
      return fact_of(facts, alu_operand(alu, !index))->size != ANY_SIZE;
   case nir_op_fadd:
   case nir_op_fneg:
   case nir_op_fabs:
   case nir_op_fsat:
   case nir_op_fmin:
   case nir_op_fmax:
      return true;
   default:
      return is_copy(alu->op);
   }
}

static void
trace_operands(struct half_facts *facts, nir_instr *instr)
{
   nir_def *def = nir_instr_def(instr);
   nir_alu_instr *alu =
      instr->type == nir_instr_type_alu ? nir_instr_as_alu(instr) : nullptr;
   nir_intrinsic_instr *store =
      instr->type == nir_instr_type_intrinsic ? nir_instr_as_intrinsic(instr) : nullptr;

   if (alu && (def->num_components == 1 || nir_op_is_vec(alu->op))) {
      for (unsigned i = 0; i < nir_op_infos[alu->op].num_inputs; i++) {
         struct fact *operand = fact_of(facts, alu_operand(alu, i));
         operand->escapes |= !passes_on(facts, alu, i);
         pass_back(operand,
                   fact_of(facts, nir_get_scalar(def, nir_op_is_vec(alu->op) ? i : 0)),
                   is_copy(alu->op));
      }
   } else if (instr->type == nir_instr_type_phi && def->num_components == 1) {
      nir_foreach_phi_src (source, nir_instr_as_phi(instr))
         pass_back(fact_of(facts, nir_get_scalar(source->src.ssa, 0)),
                   fact_of(facts, nir_get_scalar(def, 0)), true);
   } else if (store && store->intrinsic == nir_intrinsic_store_output &&
              nir_intrinsic_io_semantics(store).location >= FRAG_RESULT_DATA0 &&
              nir_alu_type_get_base_type(nir_intrinsic_src_type(store)) ==
                 nir_type_float) {
      for (unsigned i = 0; i < store->num_components; i++) {
         struct fact colour = {.is_copied_out = true};
         colour.paths[(nir_intrinsic_component(store) + i) % COMPONENTS] = 1;
         pass_back(fact_of(facts, nir_get_scalar(store->src[0].ssa, i)), &colour, true);
      }
   } else {
      nir_foreach_src(instr, escape, facts);
   }
}

/* A half that is only converted or copied to the target arrives there as it is. */
static void
spend(struct half_facts *facts, nir_scalar value, unsigned left[COMPONENTS])
{
   struct fact *fact = fact_of(facts, value);
   bool is_computed = nir_scalar_is_alu(value) && !is_copy(nir_scalar_alu_op(value));

   fact->is_in_budget = !fact->escapes && (is_computed || !fact->is_copied_out) &&
                        fact->least < HALF_MIN_EXPONENT;
   for (unsigned c = 0; c < COMPONENTS; c++)
      fact->is_in_budget &= fact->paths[c] <= left[c];
   for (unsigned c = 0; fact->is_in_budget && c < COMPONENTS; c++)
      left[c] -= fact->paths[c];
}

static void
trace_colours(struct half_facts *facts, nir_function_impl *impl)
{
   unsigned left[COMPONENTS];
   for (unsigned c = 0; c < COMPONENTS; c++)
      left[c] = AIRLIFT_COLOR_FLUSHES;

   /* What goes round a loop could be flushed any number of times. */
   nir_foreach_block (block, impl) {
      nir_loop *loop = nir_block_get_following_loop(block);
      if (loop) {
         nir_foreach_phi (phi, nir_loop_first_block(loop))
            nir_foreach_src(&phi->instr, escape, facts);
      }
   }

   nir_foreach_block_reverse (block, impl) {
      nir_foreach_instr_reverse (instr, block) {
         nir_def *def = nir_instr_def(instr);
         for (unsigned i = 0; def && def->bit_size == 16 && i < def->num_components; i++)
            spend(facts, nir_get_scalar(def, i), left);
         trace_operands(facts, instr);
      }
   }
}

struct half_facts *
half_facts_find(void *context, nir_function_impl *impl)
{
   struct half_facts *facts = rzalloc_size(
      context, sizeof(*facts) + sizeof(struct fact) * COMPONENTS * impl->ssa_alloc);
   facts->count = impl->ssa_alloc;

   nir_metadata_require(impl, nir_metadata_block_index);
   nir_foreach_block (block, impl) {
      nir_foreach_instr (instr, block)
         nir_foreach_def(instr, bound, facts);
   }
   if (impl->function->shader->info.stage == MESA_SHADER_FRAGMENT)
      trace_colours(facts, impl);
   return facts;
}

bool
half_may_flush(const struct half_facts *facts, nir_scalar value)
{
   const struct fact *fact = fact_of(facts, value);
   return fact->least >= HALF_MIN_EXPONENT || fact->is_in_budget;
}

bool
half_may_flush_operand(const struct half_facts *facts, nir_alu_instr *alu, unsigned index)
{
   if (half_may_flush(facts, alu_operand(alu, index)))
      return true;

   nir_scalar other =
      alu_operand(alu, nir_op_infos[alu->op].num_inputs == 2 ? !index : 0);
   double constant = constant_of(other), least = ldexp(1, HALF_MIN_EXPONENT);

   switch (alu->op) {
   case nir_op_ftrunc:
   case nir_op_fround_even:
   case nir_op_fexp2:
      return true;
   case nir_op_fadd:
      return is_large_addend(other);
   case nir_op_fmax:
      return constant >= least;
   case nir_op_fmin:
      return constant <= -least;
   default:
      return nir_alu_instr_is_comparison(alu)
                ? fabs(constant) >= least
                : nir_alu_type_get_base_type(nir_op_infos[alu->op].output_type) !=
                     nir_type_float;
   }
}
