/* Decodes functions, their blocks and the edges between them. */
#include "decode.h"

struct decoded_function *
function_of(struct decoder *d, LLVMValueRef llvm)
{
   struct hash_entry *entry = _mesa_hash_table_search(d->functions, llvm);
   if (entry)
      return entry->data;

   struct decoded_function *function = ralloc(d->oracle, struct decoded_function);
   *function = (struct decoded_function){
      .llvm = llvm,
      .result = new_operand(d, LLVMGetReturnType(LLVMGlobalGetValueType(llvm))),
   };
   _mesa_hash_table_insert(d->functions, llvm, function);
   util_dynarray_append(&d->pending, function);
   return function;
}

static void
add_probe(struct decoder *d, struct choice *choice, LLVMValueRef left, uint32_t right)
{
   const struct operand *operand = operand_of(d, left);
   if (choice->probe_count < ORACLE_MAX_HINTS) {
      choice->probes[choice->probe_count++] =
         (struct probe){{operand->regs[0], right},
                        operand->layout->leaves[0],
                        *field_of(d, operand->regs[0])};
   }
}

/* Finds the comparisons that a boolean is made of. */
static void
probe_condition(struct decoder *d, struct choice *choice, LLVMValueRef condition,
                unsigned depth)
{
   if (LLVMIsAICmpInst(condition) || LLVMIsAFCmpInst(condition)) {
      add_probe(d, choice, LLVMGetOperand(condition, 0),
                operand_of(d, LLVMGetOperand(condition, 1))->regs[0]);
   } else if (depth < ORACLE_MAX_HINTS &&
              (LLVMIsABinaryOperator(condition) || LLVMIsASelectInst(condition))) {
      for (int i = 0; i < LLVMGetNumOperands(condition); i++)
         probe_condition(d, choice, LLVMGetOperand(condition, i), depth + 1);
   } else if (!LLVMIsAConstant(condition)) {
      add_probe(d, choice, condition, new_reg(d, known(choice->value)));
   }
}

static struct choice *
new_choices(struct decoder *d, struct op *op, unsigned count, LLVMValueRef condition)
{
   struct choice *choices = rzalloc_array(d->oracle, struct choice, count);
   op->data = choices;
   op->immediate = count;
   for (unsigned i = 0; i < count; i++)
      choices[i].outcome = d->oracle->status.outcome_count++;
   if (condition)
      op->out = operand_of(d, condition)->regs[0];
   return choices;
}

static struct choice *
true_and_false(struct decoder *d, struct op *op, LLVMValueRef condition)
{
   struct choice *choices = new_choices(d, op, 2, condition);
   choices[0].value = true;
   for (unsigned i = 0; i < 2; i++)
      probe_condition(d, &choices[i], condition, 0);
   return choices;
}

void
watch_select(struct decoder *d, struct op *op, LLVMValueRef condition)
{
   true_and_false(d, op, condition);
}

/* Phis are copies on the edges that lead to them, and all happen at once. */
static void
add_phi_copies(struct decoder *d, struct choice *choice, LLVMBasicBlockRef from,
               LLVMBasicBlockRef to)
{
   struct util_dynarray copies, saves;
   util_dynarray_init(&copies, d->oracle);
   util_dynarray_init(&saves, d->oracle);

   for (LLVMValueRef phi = LLVMGetFirstInstruction(to); LLVMIsAPHINode(phi);
        phi = LLVMGetNextInstruction(phi)) {
      unsigned incoming = 0;
      while (LLVMGetIncomingBlock(phi, incoming) != from)
         incoming++;

      const struct operand *result = operand_of(d, phi);
      const struct operand *value = operand_of(d, LLVMGetIncomingValue(phi, incoming));
      for (unsigned i = 0; i < result->layout->count; i++) {
         struct copy copy = {result->regs[i], value->regs[i]};
         util_dynarray_foreach (&copies, struct copy, earlier) {
            if (earlier->to == copy.from) {
               struct copy save = {new_reg(d, undefined(64)), copy.from};
               util_dynarray_append(&saves, save);
               copy.from = save.to;
            }
         }
         if (copy.to != copy.from)
            util_dynarray_append(&copies, copy);
      }
   }

   util_dynarray_append_dynarray(&saves, &copies);
   util_dynarray_fini(&copies);
   choice->copies = saves.data;
   choice->copy_count = util_dynarray_num_elements(&saves, struct copy);
}

struct block_numbers {
   unsigned start, loop_end;
};

static struct block_numbers *
numbers_of(const struct decoder *d, LLVMBasicBlockRef block)
{
   return _mesa_hash_table_search(d->block_numbers, block)->data;
}

static void
set_target(struct decoder *d, struct choice *choice, LLVMValueRef branch,
           unsigned successor)
{
   LLVMBasicBlockRef to = LLVMGetSuccessor(branch, successor);
   const struct block_numbers *numbers = numbers_of(d, to);
   choice->target = numbers->start > d->block ? numbers->start : numbers->loop_end;
   add_phi_copies(d, choice, LLVMGetInstructionParent(branch), to);
}

static void
decode_branch(struct decoder *d, LLVMValueRef branch)
{
   struct op *op = emit(d, branch, run_branch);
   unsigned count = LLVMGetNumSuccessors(branch);
   bool is_switch = LLVMIsASwitchInst(branch);
   LLVMValueRef condition = count > 1 ? LLVMGetOperand(branch, 0) : nullptr;
   struct choice *choices = count == 2 && !is_switch
                               ? true_and_false(d, op, condition)
                               : new_choices(d, op, count, condition);

   for (unsigned i = 0; i < count; i++) {
      /* LLVM has a switch's default first. */
      unsigned successor = is_switch ? (i + 1) % count : i;
      set_target(d, &choices[i], branch, successor);
      if (choices[i].target ==
          numbers_of(d, LLVMGetSuccessor(branch, successor))->loop_end)
         op->flags |= OP_ENDS_LOOP;
      if (is_switch && condition) {
         if (successor)
            choices[i].value =
               LLVMConstIntGetZExtValue(LLVMGetSwitchCaseValue(branch, successor));
         add_probe(d, &choices[i], condition, new_reg(d, known(choices[i].value)));
      }
   }
}

static void
decode_block(struct decoder *d, LLVMBasicBlockRef block, unsigned last_block)
{
   air_foreach_instruction (instruction, block) {
      LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
      if (opcode == LLVMBr || opcode == LLVMSwitch) {
         decode_branch(d, instruction);
      } else if (opcode == LLVMRet) {
         if (LLVMGetNumOperands(instruction)) {
            emit_copy(d, instruction, d->function->result,
                      operand_of(d, LLVMGetOperand(instruction, 0)));
         }
         new_choices(d, emit(d, instruction, run_branch), 1, nullptr)->target =
            last_block;
      } else if (opcode == LLVMUnreachable) {
         emit(d, instruction, run_end_lanes);
      } else if (opcode != LLVMPHI) {
         decode_instruction(d, instruction);
      }
   }
}

static struct block *
begin_block(struct decoder *d)
{
   struct oracle *o = d->oracle;
   struct block block = {.first_op = util_dynarray_num_elements(&o->ops, struct op)};
   d->block = util_dynarray_num_elements(&o->blocks, struct block);
   util_dynarray_append(&o->blocks, block);
   return util_dynarray_top_ptr(&o->blocks, struct block);
}

void
decode_function(struct decoder *d, struct decoded_function *function)
{
   struct oracle *o = d->oracle;
   struct util_dynarray order = order_blocks(o, function->llvm);
   unsigned number = util_dynarray_num_elements(&o->blocks, struct block);

   d->function = function;
   function->first_block = number;
   util_dynarray_foreach (&order, struct position, position) {
      if (position->ends_loop) {
         numbers_of(d, position->block)->loop_end = number++;
      } else {
         struct block_numbers *numbers = rzalloc(o, struct block_numbers);
         numbers->start = number++;
         _mesa_hash_table_insert(d->block_numbers, position->block, numbers);
      }
   }

   util_dynarray_foreach (&order, struct position, position) {
      begin_block(d);
      if (position->ends_loop)
         emit(d, nullptr, run_repeat)->immediate = numbers_of(d, position->block)->start;
      else
         decode_block(d, position->block, number);
   }

   begin_block(d)->last = true;
   emit(d, nullptr, run_return);
   util_dynarray_fini(&order);
}

/* An array of textures or samplers arrives as a pointer to its handles. */
static bool
is_handle_array(const struct air_variable *argument)
{
   return (argument->kind == AIR_TEXTURE || argument->kind == AIR_SAMPLER) &&
          LLVMGetTypeKind(argument->type) == LLVMPointerTypeKind &&
          LLVMGetPointerAddressSpace(argument->type) == AIR_SPACE_THREAD;
}

static void
decode_arguments(struct decoder *d)
{
   struct oracle *o = d->oracle;
   o->arguments = rzalloc_array(o, struct argument, o->entry->argument_count);

   for (unsigned i = 0; i < o->entry->argument_count; i++) {
      LLVMValueRef parameter = LLVMGetParam(o->entry->function, i);
      if (!LLVMGetFirstUse(parameter))
         continue;
      o->arguments[i].operand = operand_of(d, parameter);
      if (is_handle_array(&o->entry->arguments[i]))
         o->arguments[i].handles = new_region(d, AIR_SPACE_CONSTANT, 0);
   }
}

struct oracle *
oracle_load(struct job *job, const struct air_module *module,
            const struct air_entry *entry, const struct airlift_options *options)
{
   struct oracle *o = rzalloc(job, struct oracle);
   o->module = module;
   o->entry = entry;
   o->globals = _mesa_pointer_hash_table_create(o);

   struct decoder d = {
      .oracle = o,
      .job = job,
      .data_layout = module->layout,
      .flags = (options->unfused_fma ? OP_UNFUSED : 0) |
               (options->flush_half_denormals ? 0 : OP_KEEPS_DENORMALS),
      .layouts = _mesa_pointer_hash_table_create(o),
      .operands = _mesa_pointer_hash_table_create(o),
      .functions = _mesa_pointer_hash_table_create(o),
      .block_numbers = _mesa_pointer_hash_table_create(o),
   };
   struct util_dynarray *arrays[] = {
      &o->ops,      &o->blocks,          &o->regs,         &o->regions,      &o->textures,
      &o->samplers, &o->chapters.blocks, &o->pages.blocks, &o->lanes.blocks, &d.pending,
      &d.fields,
   };
   for (unsigned i = 0; i < ARRAY_SIZE(arrays); i++)
      util_dynarray_init(arrays[i], o);
   for (unsigned i = 0; i < ORACLE_MAX_BUFFERS; i++)
      util_dynarray_init(&o->buffers[i].chapters, o);

   new_reg(&d, undefined(64));
   new_reg(&d, known(0));
   o->main = function_of(&d, entry->function);
   o->initialisers =
      ralloc_array(o, struct decoded_function *, module->initialiser_count);
   for (unsigned i = 0; i < module->initialiser_count; i++)
      o->initialisers[i] = function_of(&d, module->initialisers[i]);
   decode_arguments(&d);

   /* The host asks for these, whether or not the code does. */
   air_foreach_global (global, module->llvm) {
      if (LLVMGetTypeKind(LLVMGlobalGetValueType(global)) == LLVMIntegerTypeKind &&
          LLVMGetPointerAddressSpace(LLVMTypeOf(global)) == AIR_SPACE_CONSTANT)
         operand_of(&d, global);
   }

   while (o->function_count <
          util_dynarray_num_elements(&d.pending, struct decoded_function *)) {
      decode_function(&d, *util_dynarray_element(&d.pending, struct decoded_function *,
                                                 o->function_count++));
   }
   o->status.outcomes = rzalloc_array(o, struct oracle_outcome, o->status.outcome_count);
   o->status.block_count = util_dynarray_num_elements(&o->blocks, struct block);
   o->status.block_sizes = rzalloc_array(o, unsigned, o->status.block_count);
   return o;
}
