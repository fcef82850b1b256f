/* Keeps denormal halves, which Apple's GPUs have and A7xx flushes, even in conversions.
 *
 * Wherever half_facts.c cannot show that a flush is harmless, an operation is done in
 * float. A half can so have three forms: its 16 bits, the float of the same value, and
 * a float that has yet to be rounded. Fast math lets the last feed further arithmetic,
 * round a loop too, so that a chain pays for conversions only at its ends. Every form
 * is built, and those that nothing reads are left to dead-code removal.
 */

#include "compiler/nir/nir_builder.h"

#include "half_facts.h"
#include "passes.h"

enum role : uint8_t {
   NARROW,     /* it stays as it is */
   ARITHMETIC, /* its result needs rounding */
   MONOTONIC,  /* rounding before it or after it is the same */
   COPY,       /* likewise, and its bits can be had from its operands' bits */
   READER,     /* its result is no half */
};

struct half {
   enum role role;
   bool is_inexact;   /* `unrounded` may differ from `rounded` */
   bool always_round; /* something looks at its exact value, so all must agree on it */
   nir_def *unrounded, *rounded;
};

struct lowering {
   nir_builder b;
   const struct half_facts *facts;
   struct half *halves; /* by the index of a scalar */
};

/* Conversions */

static nir_def *
with_sign_of(nir_builder *b, nir_def *magnitude, nir_def *x)
{
   return nir_ior(b, nir_iand_imm(b, x, 0x8000), magnitude);
}

/* The hardware turns a denormal half into a zero of its sign. Read as an integer u, the
 * half is worth u units of 2^-24 if positive and 2^15 - u if negative. The tent
 * 2^14 - |u - 2^14| is both, and for every other half has smaller bits than the
 * hardware's result.
 */
static nir_def *
exact_float(nir_builder *b, nir_def *x)
{
   nir_def *offset = nir_fadd_imm(b, nir_fmul_imm(b, nir_u2f32(b, x), 0x1p-24), -0x1p-10);
   return nir_umax(b, nir_f2f32(b, x), nir_fsub_imm(b, 0x1p-10, nir_fabs(b, offset)));
}

/* Adding 0.5 rounds a small float to a multiple of 2^-24, and leaves the denormal half
 * in the low bits. Larger floats stop at the least normal half, which the hardware's
 * result then outweighs.
 */
static nir_def *
exact_half(nir_builder *b, nir_def *x)
{
   nir_def *flushed = nir_f2f16(b, x);
   nir_def *sum = nir_fadd_imm(b, nir_fabs(b, x), 0.5);
   nir_def *denormal = nir_u2u16(b, nir_umin_imm(b, sum, fui(0.5F + 0x1p-14F)));
   return nir_umax(b, flushed, with_sign_of(b, denormal, flushed));
}

/* Those two in one. Adding 0.75 rounds to a multiple of 2^-24, but loses a zero's sign.
 */
static nir_def *
exact_rounding(nir_builder *b, nir_def *x, bool keeps_sign)
{
   nir_def *flushed = nir_f2f32(b, nir_f2f16(b, x));
   nir_def *denormal = nir_fadd_imm(b, nir_fadd_imm(b, x, 0.75), -0.75);
   return nir_bcsel(b, nir_flt_imm(b, nir_fabs(b, x), 0x1p-14),
                    keeps_sign ? nir_ior(b, denormal, flushed) : denormal, flushed);
}

/* Choosing */

static bool
is_half_operand(const nir_alu_instr *alu, unsigned index)
{
   return alu->src[index].src.ssa->bit_size == 16 &&
          nir_alu_type_get_base_type(nir_op_infos[alu->op].input_types[index]) ==
             nir_type_float;
}

static bool
gives_half(const nir_alu_instr *alu)
{
   return alu->def.bit_size == 16 &&
          nir_alu_type_get_base_type(nir_op_infos[alu->op].output_type) == nir_type_float;
}

static enum role
role_of(const nir_alu_instr *alu)
{
   switch (alu->op) {
   case nir_op_bcsel:
   case nir_op_fneg:
   case nir_op_fabs:
      return COPY;
   case nir_op_fmin:
   case nir_op_fmax:
   case nir_op_fsat:
   case nir_op_fcanonicalize:
      return MONOTONIC;
   default:
      return gives_half(alu) ? ARITHMETIC : READER;
   }
}

static bool
is_fast_arithmetic(const nir_alu_instr *alu)
{
   bool is_smooth = alu->op == nir_op_fadd || alu->op == nir_op_fmul ||
                    alu->op == nir_op_frcp || alu->op == nir_op_frsq ||
                    alu->op == nir_op_fsqrt || alu->op == nir_op_fexp2;
   return is_smooth && !(alu->fp_math_ctrl & (nir_fp_exact | nir_fp_preserve_nan));
}

static void
choose_for_alu(struct lowering *l, nir_alu_instr *alu)
{
   enum role role = role_of(alu);
   bool flushes =
      gives_half(alu) && !half_may_flush(l->facts, nir_get_scalar(&alu->def, 0));

   for (unsigned i = 0; i < nir_op_infos[alu->op].num_inputs; i++) {
      if (!is_half_operand(alu, i))
         continue;
      flushes |= !half_may_flush_operand(l->facts, alu, i);
      l->halves[alu->src[i].src.ssa->index].always_round |=
         role != MONOTONIC && role != COPY && !is_fast_arithmetic(alu);
   }

   if (flushes) {
      l->halves[alu->def.index].role = role;
      l->halves[alu->def.index].is_inexact = role == ARITHMETIC;
   } else if (role == READER && nir_alu_instr_is_comparison(alu) &&
              is_half_operand(alu, 0)) {
      /* Or NIR might yet make a minimum of it and a select, and that flushes. */
      alu->fp_math_ctrl = nir_op_valid_fp_math_ctrl(alu->op, nir_fp_no_fast_math);
   }
}

static bool
hands_on_unrounded(const struct lowering *l, nir_def *def)
{
   const struct half *half = &l->halves[def->index];
   return half->is_inexact && !half->always_round &&
          (half->role != ARITHMETIC || is_fast_arithmetic(nir_def_as_alu(def)));
}

struct inheritance {
   const struct lowering *lowering;
   bool is_wide, is_inexact;
};

static bool
inherit(nir_src *source, void *data)
{
   struct inheritance *so_far = data;
   if (source->ssa->bit_size == 16) {
      so_far->is_wide |= so_far->lowering->halves[source->ssa->index].role != NARROW;
      so_far->is_inexact |= hands_on_unrounded(so_far->lowering, source->ssa);
   }
   return true;
}

/* A select or a phi carries a float if one of its operands has one. Returns progress. */
static bool
spread(struct lowering *l, nir_instr *instr)
{
   nir_def *def = nir_instr_def(instr);
   if (!def || def->bit_size != 16 || def->num_components != 1)
      return false;

   struct half *half = &l->halves[def->index], before = *half;
   bool chooses = instr->type == nir_instr_type_phi ||
                  (nir_def_is_alu(def) && nir_def_as_alu(def)->op == nir_op_bcsel);
   if (!chooses && half->role != MONOTONIC && half->role != COPY)
      return false;

   struct inheritance operands = {l};
   nir_foreach_src(instr, inherit, &operands);
   if (chooses && operands.is_wide)
      half->role = COPY;
   half->is_inexact = operands.is_inexact;
   return half->role != before.role || half->is_inexact != before.is_inexact;
}

/* Rewriting */

static nir_def *
float_of(struct lowering *l, nir_scalar value, bool may_be_unrounded, bool may_flush)
{
   nir_builder *b = &l->b;
   const struct half *half = &l->halves[value.def->index];

   if (half->role != NARROW) {
      return may_be_unrounded && hands_on_unrounded(l, value.def) ? half->unrounded
                                                                  : half->rounded;
   }

   /* Beside the half itself, so that all its readers share one conversion. */
   nir_cursor cursor = b->cursor;
   b->cursor = nir_after_instr_and_phis(nir_def_instr(value.def));
   nir_def *result = nir_scalar_is_const(value)
                        ? nir_imm_float(b, (float)nir_scalar_as_float(value))
                     : may_flush ? nir_f2f32(b, nir_mov_scalar(b, value))
                                 : exact_float(b, nir_mov_scalar(b, value));
   b->cursor = cursor;
   return result;
}

static void
set_float(struct lowering *l, nir_def *def, nir_def *value)
{
   nir_builder *b = &l->b;
   struct half *half = &l->halves[def->index];
   bool keeps_sign = !nir_def_is_alu(def) || nir_def_as_alu(def)->op == nir_op_bcsel ||
                     nir_alu_instr_is_signed_zero_preserve(nir_def_as_alu(def));

   half->unrounded = value;
   half->rounded = !half->is_inexact ? value
                   : half_may_flush(l->facts, nir_get_scalar(def, 0))
                      ? nir_f2f32(b, nir_f2f16(b, value))
                      : exact_rounding(b, value, keeps_sign);
}

static void
widen_alu(struct lowering *l, nir_alu_instr *alu)
{
   nir_builder *b = &l->b;
   enum role role = l->halves[alu->def.index].role;
   bool is_lenient = role == MONOTONIC || role == COPY || is_fast_arithmetic(alu);
   nir_def *operands[NIR_ALU_MAX_INPUTS];

   b->cursor = nir_before_instr(&alu->instr);
   for (unsigned i = 0; i < nir_op_infos[alu->op].num_inputs; i++) {
      nir_scalar operand = alu_operand(alu, i);
      operands[i] =
         operand.def->bit_size == 16
            ? float_of(l, operand, is_lenient, half_may_flush(l->facts, operand))
            : nir_mov_scalar(b, operand);
   }

   b->fp_math_ctrl = alu->fp_math_ctrl;
   bool converts = alu->op == nir_op_f2f16 || alu->op == nir_op_f2f32;
   nir_def *result = converts ? operands[0] : nir_build_alu_src_arr(b, alu->op, operands);
   b->fp_math_ctrl = nir_fp_no_fast_math;

   if (role == READER)
      nir_def_rewrite_uses(&alu->def, result);
   else
      set_float(l, &alu->def, result);
}

/* Its sources come later, since one may follow it in a loop. */
static void
widen_phi(struct lowering *l, nir_phi_instr *phi)
{
   nir_phi_instr *wide = nir_phi_instr_create(l->b.shader);
   nir_def_init(&wide->instr, &wide->def, 1, 32);
   nir_instr_insert_before(&phi->instr, &wide->instr);

   l->b.cursor = nir_after_phis(phi->instr.block);
   set_float(l, &phi->def, &wide->def);
}

static void
finish_phi(struct lowering *l, nir_phi_instr *phi)
{
   nir_phi_instr *wide = nir_def_as_phi(l->halves[phi->def.index].unrounded);

   nir_foreach_phi_src (source, phi) {
      nir_scalar value = nir_get_scalar(source->src.ssa, 0);
      nir_def *operand = float_of(l, value, true, half_may_flush(l->facts, value));
      nir_phi_instr_add_src(wide, source->pred, operand);
      list_addtail(&nir_phi_get_src_from_block(wide, source->pred)->src.use_link,
                   &operand->uses);
   }
}

static bool
is_after_loop_of(nir_block *use, nir_block *def)
{
   for (nir_cf_node *node = def->cf_node.parent; node; node = node->parent) {
      if (node->type == nir_cf_node_loop)
         return use->index > nir_cf_node_cf_tree_last(node)->index;
   }
   return false;
}

/* Gives the bits to what still reads them. A loop's result is converted after it. */
static void
narrow_alu(struct lowering *l, nir_alu_instr *alu)
{
   nir_builder *b = &l->b;
   const struct half *half = &l->halves[alu->def.index];

   if (half->role == READER || alu->op == nir_op_bcsel)
      return;
   if (half->role == COPY) {
      b->cursor = nir_after_instr(&alu->instr);
      nir_def *x = nir_ssa_for_alu_src(b, alu, 0);
      nir_def_rewrite_uses(&alu->def, alu->op == nir_op_fneg
                                         ? nir_ixor(b, x, nir_imm_intN_t(b, 0x8000, 16))
                                         : nir_iand_imm(b, x, 0x7fff));
      return;
   }

   bool may_flush = half_may_flush(l->facts, nir_get_scalar(&alu->def, 0));
   nir_foreach_use_safe (use, &alu->def) {
      nir_cursor at_use = nir_before_src(use);
      b->cursor = is_after_loop_of(nir_cursor_current_block(at_use), alu->instr.block)
                     ? at_use
                     : nir_after_instr(&alu->instr);
      nir_src_rewrite(use, may_flush ? nir_f2f16(b, half->unrounded)
                                     : exact_half(b, half->unrounded));
   }
}

static bool
has_halves(nir_function_impl *impl)
{
   nir_foreach_block (block, impl) {
      nir_foreach_instr (instr, block) {
         if (instr->type == nir_instr_type_alu &&
             (gives_half(nir_instr_as_alu(instr)) ||
              is_half_operand(nir_instr_as_alu(instr), 0)))
            return true;
      }
   }
   return false;
}

/* The instructions that get a float, in order. */
static struct util_dynarray
choose(struct lowering *l, nir_function_impl *impl)
{
   nir_foreach_block (block, impl) {
      nir_foreach_instr (instr, block) {
         if (instr->type == nir_instr_type_alu)
            choose_for_alu(l, nir_instr_as_alu(instr));
      }
   }

   struct util_dynarray chosen;
   util_dynarray_init(&chosen, l->halves);
   for (bool progress = true; progress;) {
      progress = false;
      util_dynarray_clear(&chosen);
      nir_foreach_block (block, impl) {
         nir_foreach_instr (instr, block) {
            progress |= spread(l, instr);
            nir_def *def = nir_instr_def(instr);
            if (def && l->halves[def->index].role != NARROW)
               util_dynarray_append(&chosen, instr);
         }
      }
   }
   return chosen;
}

bool
airlift_nir_keep_half_denormals(nir_shader *nir, unsigned *sequences)
{
   nir_function_impl *impl = nir_shader_get_entrypoint(nir);

   /* From here on NIR must fold constants as the hardware would compute them. */
   nir->info.float_controls_execution_mode &= ~FLOAT_CONTROLS_DENORM_PRESERVE_FP16;
   nir->info.float_controls_execution_mode |= FLOAT_CONTROLS_DENORM_FLUSH_TO_ZERO_FP16;
   if (!has_halves(impl))
      return nir_no_progress(impl);

   nir_index_ssa_defs(impl);
   struct lowering l = {nir_builder_create(impl)};
   l.b.fp_math_ctrl = nir_fp_no_fast_math;
   l.halves = rzalloc_array(nullptr, struct half, impl->ssa_alloc);
   l.facts = half_facts_find(l.halves, impl);

   struct util_dynarray chosen = choose(&l, impl);
   util_dynarray_foreach (&chosen, nir_instr *, instr) {
      if ((*instr)->type == nir_instr_type_phi)
         widen_phi(&l, nir_instr_as_phi(*instr));
      else
         widen_alu(&l, nir_instr_as_alu(*instr));
      *sequences += l.halves[nir_instr_def(*instr)->index].role != COPY;
   }
   util_dynarray_foreach (&chosen, nir_instr *, instr) {
      if ((*instr)->type == nir_instr_type_phi)
         finish_phi(&l, nir_instr_as_phi(*instr));
   }
   util_dynarray_foreach (&chosen, nir_instr *, instr) {
      if ((*instr)->type == nir_instr_type_alu)
         narrow_alu(&l, nir_instr_as_alu(*instr));
   }

   ralloc_free(l.halves);
   return nir_progress(true, impl, nir_metadata_control_flow);
}
