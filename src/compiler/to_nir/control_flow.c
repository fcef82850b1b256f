/* Writes the plan of structure.c as NIR. Phis, flags and the function's result are
 * registers, which NIR then turns into phis of its own.
 */

#include "cfg.h"

struct emitter {
   struct frontend *fe;
   struct value *result; /* registers */
};

static struct value *
declare_registers(struct frontend *fe, LLVMTypeRef type, bool is_offset)
{
   struct value *registers = fe_new_value(fe, fe_lane_count(fe, type));
   const struct leaf *leaves = fe_leaves(fe, type);

   for (unsigned i = 0; i < registers->count; i++) {
      unsigned bits = is_offset ? 32 : fe_lane_bits(fe, leaves[i].type);
      registers->lane[i] = nir_decl_reg(&fe->b, 1, bits, 0);
   }
   return registers;
}

static void
store_registers(nir_builder *b, const struct value *registers, const struct value *value)
{
   for (unsigned i = 0; i < registers->count; i++)
      nir_store_reg(b, value->lane[i], registers->lane[i]);
}

static struct value *
load_registers(struct frontend *fe, const struct value *registers)
{
   struct value *value = fe_new_value(fe, registers->count);
   for (unsigned i = 0; i < registers->count; i++)
      value->lane[i] = nir_load_reg(&fe->b, registers->lane[i]);
   return value;
}

static void
declare_node(struct frontend *fe, struct node *node)
{
   if (node->has_flag)
      node->flag = nir_decl_reg(&fe->b, 1, 1, 0);
   if (!node->block)
      return;

   unsigned count = 0;
   foreach_llvm_phi (phi, node)
      count++;

   struct value **registers = node->phis = fe_array(fe, struct value *, count + 1);
   foreach_llvm_phi (phi, node) {
      fe->instruction = phi;
      *registers++ = declare_registers(fe, LLVMTypeOf(phi), fe_origin(fe, phi));
   }
}

static void
emit_block(struct frontend *fe, const struct node *node)
{
   struct value **registers = node->phis;

   for (LLVMValueRef instruction = LLVMGetFirstInstruction(node->block);
        instruction != node->end; instruction = LLVMGetNextInstruction(instruction)) {
      fe->instruction = instruction;
      const struct value *value = LLVMIsAPHINode(instruction)
                                     ? load_registers(fe, *registers++)
                                     : fe_operation(fe, instruction);
      if (value)
         fe_define(fe, instruction, value);
   }
   fe->instruction = node->end;
}

static void
emit_edge(struct emitter *emitter, const struct node *from, const struct node *to)
{
   struct frontend *fe = emitter->fe;
   nir_builder *b = &fe->b;

   if (to->flag)
      nir_store_reg(b, nir_imm_true(b), to->flag);

   if (!to->block) {
      if (emitter->result && LLVMIsAReturnInst(from->end))
         store_registers(b, emitter->result, fe_value(fe, LLVMGetOperand(from->end, 0)));
      return;
   }

   /* The phis of a block nearly always list its predecessors in one order. */
   struct value **registers = to->phis;
   unsigned index = 0;
   foreach_llvm_phi (phi, to) {
      while (LLVMGetIncomingBlock(phi, index) != from->block)
         index = (index + 1) % LLVMCountIncoming(phi);

      store_registers(b, *registers++,
                      fe_value_for(fe, LLVMGetIncomingValue(phi, index), phi));
   }
}

static nir_def *
either(nir_builder *b, nir_def *so_far, nir_def *condition)
{
   return so_far ? nir_ior(b, so_far, condition) : condition;
}

static nir_def *
branch_condition(struct frontend *fe, const struct step *step)
{
   nir_builder *b = &fe->b;
   LLVMValueRef terminator = step->node->end;
   if (LLVMIsABranchInst(terminator)) {
      nir_def *condition = fe_scalar(fe, LLVMGetCondition(terminator));
      return step->targets[0]->block == LLVMGetSuccessor(terminator, 0)
                ? condition
                : nir_inot(b, condition);
   }

   struct set *targets = _mesa_pointer_set_create(fe->job);
   for (unsigned i = 0; i < step->target_count; i++)
      _mesa_set_add(targets, step->targets[i]->block);

   /* With the default among the targets, it is the other labels that are tested. */
   bool has_default = _mesa_set_search(targets, LLVMGetSuccessor(terminator, 0));
   nir_def *selector = fe_scalar(fe, LLVMGetOperand(terminator, 0)), *condition = nullptr;
   for (unsigned i = 1; i < LLVMGetNumSuccessors(terminator); i++) {
      if (!_mesa_set_search(targets, LLVMGetSuccessor(terminator, i)) == has_default) {
         nir_def *label = fe_scalar(fe, LLVMGetSwitchCaseValue(terminator, i));
         condition = either(b, condition, nir_ieq(b, selector, label));
      }
   }

   ralloc_free(targets);
   return has_default ? nir_inot(b, condition) : condition;
}

static nir_def *
guard_condition(nir_builder *b, const struct step *step)
{
   nir_def *condition = nullptr;
   for (unsigned i = 0; i < step->target_count; i++)
      condition = either(b, condition, nir_load_reg(b, step->targets[i]->flag));
   return condition;
}

static void
clear_flag(nir_builder *b, const struct node *node)
{
   if (node->flag)
      nir_store_reg(b, nir_imm_false(b), node->flag);
}

/* No thread is on its way to `node` yet. NIR cannot see that through a guard, and would
 * keep the phis' last values alive around the loop.
 */
static void
reset(nir_builder *b, const struct node *node)
{
   clear_flag(b, node);
   for (struct value **registers = node->phis; registers && *registers; registers++) {
      for (unsigned i = 0; i < (*registers)->count; i++) {
         nir_def *reg = (*registers)->lane[i];
         nir_store_reg(b, nir_undef(b, 1, nir_intrinsic_bit_size(nir_reg_get_decl(reg))),
                       reg);
      }
   }
}

static void
begin_iteration(nir_builder *b, const struct step *loop)
{
   /* Inside its loop, a header's flag means "to the next iteration". */
   clear_flag(b, loop->node);

   for (const struct node *node = loop->node->members; node; node = node->next_member)
      reset(b, node);
   for (unsigned i = 0; i < loop->target_count; i++)
      reset(b, loop->targets[i]);
}

static void
emit_steps(struct emitter *emitter, const struct step *step)
{
   struct frontend *fe = emitter->fe;
   nir_builder *b = &fe->b;

   for (; step; step = step->next) {
      switch (step->kind) {
      case STEP_BLOCK:
         emit_block(fe, step->node);
         break;
      case STEP_EDGE:
         emit_edge(emitter, step->node, step->target);
         break;
      case STEP_BRANCH:
      case STEP_GUARD: {
         nir_if *nif =
            nir_push_if(b, step->kind == STEP_BRANCH ? branch_condition(fe, step)
                                                     : guard_condition(b, step));
         emit_steps(emitter, step->body);
         nir_push_else(b, nif);
         emit_steps(emitter, step->other);
         nir_pop_if(b, nif);
         break;
      }
      case STEP_LOOP: {
         nir_loop *loop = nir_push_loop(b);
         begin_iteration(b, step);

         /* ir3 cannot compile a loop with no way out, so it gets one that is never taken.
          */
         if (step->target_count == 0)
            nir_break_if(b, nir_ieq_imm(b, fe_simd_ballot(fe, nir_imm_true(b)), 0));

         emit_steps(emitter, step->body);
         nir_pop_loop(b, loop);
         break;
      }
      case STEP_BREAK:
         nir_jump(b, nir_jump_break);
         break;
      }
   }
}

const struct value *
fe_emit_body(struct frontend *fe, struct cfg *cfg)
{
   const struct step *plan = cfg_structure(fe, cfg);
   struct emitter emitter = {fe};

   LLVMTypeRef type = LLVMGetReturnType(LLVMGlobalGetValueType(fe->state->function));
   if (LLVMGetTypeKind(type) != LLVMVoidTypeKind)
      emitter.result = declare_registers(fe, type, false);
   for (unsigned i = 0; i < cfg->count; i++)
      declare_node(fe, cfg->nodes[i]);

   for (const struct node *node = cfg->members; node; node = node->next_member)
      clear_flag(&fe->b, node);
   emit_steps(&emitter, plan);

   fe->instruction = nullptr;
   fe->b.fp_math_ctrl = nir_fp_no_fast_math;
   return emitter.result ? load_registers(fe, emitter.result) : nullptr;
}
