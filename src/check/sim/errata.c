/* The static check of the chips' errata: sequences that give right results in the
 * simulator, and hang or misbehave on an Adreno. Each rule reads the decoded bytes and
 * the description alone. Mesa's chip table says which chips have it.
 */
#include "function.h"

/* Cycles of nops that must follow the switch to a predicated else, and prede. */
constexpr unsigned ELSE_NOPS = 5;
constexpr unsigned END_NOPS = 7;

constexpr unsigned MIN_FRAGMENT_CONSTANTS = 16;
constexpr unsigned FAIR_WAVES = 8;

/* What the instructions before an op have left open. */
struct position {
   const struct sim_function *function;
   const struct code *code;
   const struct op *op;
   bool predicated;    /* between predt or predf, and prede */
   bool addressing;    /* between mova and (ul) */
   bool helpers_ended; /* after (eq) */
   bool in_early_preamble;
};

static bool
is_texture_alias(const struct op *op)
{
   return op->instr->opc == OPC_ALIAS && op->instr->cat7.alias_scope == ALIAS_TEX;
}

static bool
starts_predication(const struct op *op)
{
   return op->instr->opc == OPC_PREDT || op->instr->opc == OPC_PREDF;
}

static unsigned
nops_after(const struct op *op)
{
   unsigned cycles = 0;
   for (op++; op->instr && op->instr->opc == OPC_NOP; op++)
      cycles += 1 + op->instr->repeat;
   return cycles;
}

static bool
reads_constant(const struct op *op)
{
   for (unsigned i = 0; i < op->source_count; i++) {
      if (op->sources[i].file == FILE_CONSTANT)
         return true;
   }
   return false;
}

static bool
has_relative_source(const struct op *op)
{
   for (unsigned i = 0; i < op->source_count; i++) {
      if (op->sources[i].relative)
         return true;
   }
   return false;
}

/* Moves do not count as the one instruction, but one just before the end mends it. */
static bool
is_lone_constant_arithmetic(const struct position *at)
{
   const struct code *code = at->code;
   const struct op *lone = nullptr;
   unsigned count = 0;

   for (const struct op *op = code->ops; op < at->op; op++) {
      unsigned category = opc_cat(op->instr->opc);
      if (op->instr->opc == OPC_SHPE)
         count = 0;
      else if (category == 2 || category == 3)
         lone = op, count++;
   }
   if (count != 1 || !reads_constant(lone))
      return false;

   for (const struct op *op = lone + 1; op < at->op; op++) {
      if (opc_cat(op->instr->opc) == 1)
         return false;
   }
   return true;
}

/* How many waves of this code a shader core holds. It takes them in pairs. */
static unsigned
resident_waves(const struct position *at)
{
   const struct fd_dev_info *info = at->function->chip.info;
   const struct code *code = at->code;
   unsigned registers = code->registers / 4 * code->wave_size / info->threadsize_base;
   unsigned waves =
      info->props.reg_size_vec4 / MAX2(registers, 1) * info->wave_granularity;
   unsigned stack = info->props.has_dual_wave_dispatch ? 512 : 256;

   waves = MIN3(waves, info->max_waves, stack / MAX2(code->branch_stack, 1));
   return ROUND_DOWN_TO(waves, info->wave_granularity);
}

static const char *
check_alias(const struct position *at)
{
   const struct fd_dev_info *info = at->function->chip.info;

   if (at->predicated && FD_QUIRK(info, QCTDD11183148_alias_pred))
      return "is predicated, which may hang the chip (QCTDD11183148)";
   if (at->addressing && FD_QUIRK(info, QCTDD11147232_alias_mova))
      return "comes between mova and (ul), which may hang the chip (QCTDD11147232)";
   return nullptr;
}

static const char *
check_barrier(const struct position *at)
{
   if (at->predicated)
      return "is predicated, so a wave with no active lane may or may not wait at it";
   if (at->addressing)
      return "comes between mova and (ul), and may overwrite a0.x";
   if (DIV_ROUND_UP(at->function->max_threads, at->code->wave_size) > resident_waves(at))
      return "waits for more waves than a shader core holds, which hangs the chip";
   return nullptr;
}

static const char *
check_end(const struct position *at)
{
   const struct sim_function *function = at->function;
   const struct fd_dev_info *info = function->chip.info;
   const struct op *op = at->op;

   if (function->stage == AIRLIFT_KERNEL &&
       FD_QUIRK(info, QCTDD08407086_cs_lock_unlock) &&
       (op < at->code->ops + 2 || op[-2].instr->opc != OPC_LOCK ||
        op[-1].instr->opc != OPC_UNLOCK))
      return "ends a kernel without lock and unlock (QCTDD08407086)";
   if (FD_QUIRK(info, QCTDD13523866_dummy_alu) && is_lone_constant_arithmetic(at))
      return "ends code whose one ALU instruction reads a constant (QCTDD13523866)";
   if (function->stage == AIRLIFT_FRAGMENT && FD_QUIRK(info, QCTDD08517960_fs_constlen) &&
       at->code->constants < MIN_FRAGMENT_CONSTANTS)
      return "ends a fragment function that declares no constants (QCTDD08517960)";
   if (function->round_robin && info->props.round_robin_errata &&
       resident_waves(at) > FAIR_WAVES)
      return "ends a kernel that needs fair scheduling, and lets in more than 8 waves";
   return nullptr;
}

static const char *
check_op(const struct position *at)
{
   const struct fd_dev_info *info = at->function->chip.info;
   const struct op *op = at->op;

   if (at->in_early_preamble && has_relative_source(op) &&
       FD_QUIRK(info, QCTDD10789828_no_a0_ep))
      return "uses a0.x in an early preamble (QCTDD10789828)";

   switch (op->instr->opc) {
   case OPC_ALIAS:
      return is_texture_alias(op) ? check_alias(at) : nullptr;
   case OPC_BAR:
      return check_barrier(at);
   case OPC_END:
      return check_end(at);
   case OPC_FLAT_B:
      return (op->instr->dsts[0]->flags & IR3_REG_EI) &&
                   FD_QUIRK(info, QCTDD10204462_flat_ei)
                ? "has the (ei) that belongs on a bary.f (QCTDD10204462)"
                : nullptr;
   case OPC_SAM:
      return op->result_count == 0 && (op->instr->flags & IR3_INSTR_S2EN) &&
                   at->function->stage == AIRLIFT_FRAGMENT &&
                   info->props.prefetch_sam_helpers_quirk &&
                   (at->helpers_ended || !at->function->needs_helpers)
                ? "prefetches without helper lanes, and may read one of them"
                : nullptr;
   case OPC_PREDT:
   case OPC_PREDF:
      return at->predicated && info->props.predtf_nop_quirk && nops_after(op) < ELSE_NOPS
                ? "lacks the nops that must follow it"
                : nullptr;
   case OPC_PREDE:
      return info->props.prede_nop_quirk && nops_after(op) < END_NOPS
                ? "lacks the nops that must follow it"
                : nullptr;
   default:
      return nullptr;
   }
}

void
code_check_errata(const struct sim_function *function, struct code *code)
{
   struct position at = {function, code, .in_early_preamble = code->early_preamble};

   for (struct op *op = code->ops; op < code->ops + code->count; op++) {
      at.op = op;
      if (!op->fault)
         op->fault = check_op(&at);

      const struct ir3_instruction *instr = op->instr;
      bool sets_address = op->result_count && !op->results[0].relative &&
                          op->results[0].number == REGISTER_A0;
      at.predicated =
         starts_predication(op) || (at.predicated && instr->opc != OPC_PREDE);
      at.addressing = sets_address || (at.addressing && !(instr->flags & IR3_INSTR_UL) &&
                                       !op_is_branch(op));
      at.in_early_preamble &= instr->opc != OPC_SHPE;
      at.helpers_ended |= (instr->flags & IR3_INSTR_EQ) != 0;
   }
}
