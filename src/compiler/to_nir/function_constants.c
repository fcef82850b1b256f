/* Function constants, and the static initialisers that compute from them.
 *
 * The initialisers run at the top of the entry point, and the globals that they write
 * become its variables. What depends only on constants that were set then folds away.
 * The rest is uniform, so ir3 moves it to the preamble.
 */

#include "translation.h"

static unsigned
binding_count(const struct frontend *fe)
{
   return fe->shader->entry->argument_count + fe->shader->entry->output_count;
}

/* Arguments, then outputs. */
static struct binding *
binding_at(const struct frontend *fe, unsigned i)
{
   const struct air_entry *entry = fe->shader->entry;
   bool is_argument = i < entry->argument_count;
   unsigned index = is_argument ? i : i - entry->argument_count;

   struct binding *binding =
      &(is_argument ? fe->shader->arguments : fe->shader->outputs)[index];
   binding->variable = &(is_argument ? entry->arguments : entry->outputs)[index];
   return binding;
}

static LLVMValueRef
constant_from_bytes(struct frontend *fe, LLVMTypeRef type, const uint8_t *bytes)
{
   if (LLVMGetTypeKind(type) == LLVMVectorTypeKind) {
      unsigned count = LLVMGetVectorSize(type);
      LLVMValueRef *lanes = fe_array(fe, LLVMValueRef, count);
      for (unsigned i = 0; i < count; i++) {
         lanes[i] =
            constant_from_bytes(fe, LLVMGetElementType(type),
                                bytes + (size_t)i * DIV_ROUND_UP(fe_bits(type), 8));
      }
      return LLVMConstVector(lanes, count);
   }

   uint64_t bits = 0;
   memcpy(&bits, bytes, DIV_ROUND_UP(fe_bits(type), 8));
   LLVMTypeRef integer = LLVMIntTypeInContext(fe->module->context, fe_bits(type));
   return LLVMConstBitCast(LLVMConstInt(integer, bits, false), type);
}

static bool
is_call_to(LLVMValueRef value, const char *name)
{
   return LLVMIsACallInst(value) &&
          strcmp(air_name(LLVMGetCalledValue(value)), name) == 0;
}

static void
fold_is_defined(LLVMValueRef global)
{
   for (LLVMUseRef use = LLVMGetFirstUse(global); use; use = LLVMGetNextUse(use)) {
      LLVMValueRef user = LLVMGetUser(use);
      if (is_call_to(user, "air.is_function_constant_defined") &&
          LLVMGetTypeKind(LLVMTypeOf(user)) == LLVMIntegerTypeKind)
         LLVMReplaceAllUsesWith(user, LLVMConstInt(LLVMTypeOf(user), 1, false));
   }
}

void
fe_set_constants(struct frontend *fe)
{
   for (unsigned i = 0; i < fe->module->constant_count; i++) {
      const struct air_constant *constant = &fe->module->constants[i];
      LLVMValueRef global = constant->global;
      LLVMTypeRef type = LLVMGlobalGetValueType(global);
      uint8_t value[AIRLIFT_MAX_CONSTANT_BYTES];

      LLVMTypeKind kind = LLVMGetTypeKind(type);
      fail_if(kind == LLVMArrayTypeKind || kind == LLVMStructTypeKind ||
                 LLVMABISizeOfType(fe->module->layout, type) > sizeof(value),
              fe->job, FAIL_METADATA, "function constant %s has the type %s",
              constant->name, fe_type_name(fe, type));
      fe_lane_bits(fe, fe_element_type(type));

      bool set = air_constant_value(fe->job, constant, fe->options->constants,
                                    fe->options->constant_count, value);
      fe->shader->constants[i].set = set;
      LLVMSetExternallyInitialized(global, !set);
      LLVMSetGlobalConstant(global, true);
      if (set) {
         LLVMSetInitializer(global, constant_from_bytes(fe, type, value));
         fold_is_defined(global);
      }
   }
}

/* Apple wraps predicates in a call that LLVM cannot fold, so spell it out. */
static void
expand_normalisation(struct frontend *fe, LLVMBuilderRef builder)
{
   LLVMTypeRef i8 = LLVMInt8TypeInContext(fe->module->context);
   LLVMValueRef function = LLVMGetNamedFunction(
      fe->module->llvm, "air.normalize_function_constant_predicate.i8");
   if (!function || !LLVMIsDeclaration(function) ||
       LLVMGlobalGetValueType(function) != LLVMFunctionType(i8, &i8, 1, false))
      return;

   LLVMPositionBuilderAtEnd(
      builder, LLVMAppendBasicBlockInContext(fe->module->context, function, ""));
   LLVMValueRef holds = LLVMBuildIsNotNull(builder, LLVMGetParam(function, 0), "");
   LLVMBuildRet(builder, LLVMBuildZExt(builder, holds, i8, ""));
}

/* Passes a global's value to a function that LLVM cannot see into, so that we find it
 * again, folded or not, after LLVM's passes.
 */
static void
mark_computed(struct frontend *fe, LLVMBuilderRef builder, unsigned slot,
              LLVMValueRef global)
{
   LLVMContextRef context = fe->module->context;
   LLVMTypeRef i32 = LLVMInt32TypeInContext(context);
   LLVMTypeRef type = LLVMFunctionType(LLVMVoidTypeInContext(context),
                                       (LLVMTypeRef[]){i32, i32}, 2, false);
   LLVMValueRef marker = LLVMGetOrInsertFunction(fe->module->llvm, COMPUTED_MARKER,
                                                 strlen(COMPUTED_MARKER), type);

   fail_if(!LLVMIsAGlobalVariable(global) ||
              LLVMGetTypeKind(LLVMGlobalGetValueType(global)) != LLVMIntegerTypeKind,
           fe->job, FAIL_METADATA, "%s decides the interface, but is not an integer",
           air_name(global));

   LLVMValueRef value =
      LLVMBuildLoad2(builder, LLVMGlobalGetValueType(global), global, "");
   LLVMValueRef operands[] = {
      LLVMConstInt(i32, slot, false),
      LLVMBuildIntCast2(builder, value, i32, false, ""),
   };
   LLVMBuildCall2(builder, type, marker, operands, 2, "");
}

/* Returns whether it added anything. */
bool
fe_call_initialisers(struct frontend *fe, LLVMBuilderRef builder)
{
   fail_if(LLVMGetNamedFunction(fe->module->llvm, COMPUTED_MARKER), fe->job,
           FAIL_INTRINSIC, "the name " COMPUTED_MARKER " is reserved");

   LLVMValueRef list = LLVMGetNamedGlobal(fe->module->llvm, "llvm.global_ctors");
   if (list)
      LLVMDeleteGlobal(list);

   expand_normalisation(fe, builder);
   fe_position_at_top(builder, fe->state->function);

   bool added = fe->module->initialiser_count > 0;
   LLVMTypeRef type =
      LLVMFunctionType(LLVMVoidTypeInContext(fe->module->context), nullptr, 0, false);
   for (unsigned i = 0; i < fe->module->initialiser_count; i++) {
      LLVMValueRef initialiser = fe->module->initialisers[i];
      LLVMValueRef call = LLVMBuildCall2(builder, type, initialiser, nullptr, 0, "");
      LLVMSetInstructionCallConv(call, LLVMGetFunctionCallConv(initialiser));
   }

   for (unsigned i = 0; i < binding_count(fe); i++) {
      const struct air_variable *variable = binding_at(fe, i)->variable;
      LLVMValueRef globals[COMPUTED_KINDS] = {
         [COMPUTED_PREDICATE] = variable->predicate,
         [COMPUTED_INDEX] = variable->index_global,
         [COMPUTED_COUNT] = variable->count_global,
      };

      for (unsigned kind = 0; kind < COMPUTED_KINDS; kind++) {
         if (globals[kind])
            mark_computed(fe, builder, i * COMPUTED_KINDS + kind, globals[kind]);
         added |= globals[kind] != nullptr;
      }
   }
   return added;
}

/* Replaces a constant pointer by an instruction throughout the entry point. */
static void
replace_in_entry(struct frontend *fe, LLVMBuilderRef builder, LLVMValueRef constant,
                 LLVMValueRef replacement)
{
   struct util_dynarray users;
   util_dynarray_init(&users, fe->job);
   air_foreach_use (use, constant)
      util_dynarray_append(&users, LLVMGetUser(use));

   util_dynarray_foreach (&users, LLVMValueRef, entry) {
      LLVMValueRef user = *entry;
      unsigned count = LLVMGetNumOperands(user);

      if (LLVMIsAConstantExpr(user) && opcode_of(user) == LLVMGetElementPtr) {
         LLVMValueRef *indices = fe_array(fe, LLVMValueRef, count);
         for (unsigned i = 1; i < count; i++)
            indices[i] = LLVMGetOperand(user, i);
         replace_in_entry(fe, builder, user,
                          LLVMBuildGEP2(builder, LLVMGetGEPSourceElementType(user),
                                        replacement, indices + 1, count - 1, ""));
      } else if (LLVMIsAInstruction(user) &&
                 LLVMGetBasicBlockParent(LLVMGetInstructionParent(user)) ==
                    fe->state->function) {
         for (unsigned i = 0; i < count; i++) {
            if (LLVMGetOperand(user, i) == constant)
               LLVMSetOperand(user, i, replacement);
         }
      }
   }
}

static bool
may_be_written(LLVMValueRef pointer)
{
   air_foreach_use (use, pointer) {
      LLVMValueRef user = LLVMGetUser(use);
      LLVMOpcode opcode = opcode_of(user);

      if (opcode == LLVMGetElementPtr || opcode == LLVMBitCast ? may_be_written(user)
          : opcode == LLVMStore
             ? LLVMGetOperand(user, 1) == pointer
             : LLVMIsAMemIntrinsic(user) && LLVMGetOperand(user, 0) == pointer)
         return true;
   }
   return false;
}

/* Once the initialisers are inlined, each global that they write becomes an alloca. */
void
fe_localise_globals(struct frontend *fe, LLVMBuilderRef builder)
{
   /* An alloca gets its address space from the data layout. */
   LLVMModuleRef llvm = fe->module->llvm;
   const char *layout = ralloc_strdup(fe->job, LLVMGetDataLayoutStr(llvm));
   LLVMSetDataLayout(llvm, ralloc_asprintf(fe->job, "%s%sA%u", layout, *layout ? "-" : "",
                                           AIR_SPACE_CONSTANT));

   air_foreach_global (global, llvm) {
      if (space_of(global) != AIR_SPACE_CONSTANT || LLVMIsGlobalConstant(global) ||
          !LLVMGetInitializer(global))
         continue;

      if (!may_be_written(global)) {
         LLVMSetGlobalConstant(global, true);
         continue;
      }

      fe_position_at_top(builder, fe->state->function);
      LLVMValueRef local = LLVMBuildAlloca(builder, LLVMGlobalGetValueType(global), "");
      LLVMSetAlignment(local, MAX2(LLVMGetAlignment(local), LLVMGetAlignment(global)));
      LLVMBuildStore(builder, LLVMGetInitializer(global), local);
      replace_in_entry(fe, builder, global, local);
   }

   LLVMSetDataLayout(llvm, layout);
}

static const char *
unset_constants(struct frontend *fe)
{
   char *names = ralloc_strdup(fe->job, "");
   for (unsigned i = 0; i < fe->module->constant_count; i++) {
      if (!fe->shader->constants[i].set &&
          LLVMGetFirstUse(fe->module->constants[i].global))
         ralloc_asprintf_append(&names, "%s%s", *names ? ", " : "",
                                fe->module->constants[i].name);
   }
   return names;
}

static unsigned
computed_number(struct frontend *fe, const struct binding *binding, LLVMValueRef computed,
                unsigned declared)
{
   if (!computed || binding->presence == AIRLIFT_ABSENT)
      return declared;

   fail_if(!LLVMIsAConstantInt(computed), fe->job, FAIL_CONSTANT_NEEDED,
           "a function constant decides where %s is bound; use --constant to set %s",
           binding->variable->name, unset_constants(fe));
   return LLVMConstIntGetZExtValue(computed);
}

void
fe_resolve_bindings(struct frontend *fe)
{
   LLVMValueRef *computed = fe->state->computed =
      fe_array(fe, LLVMValueRef, binding_count(fe) * COMPUTED_KINDS);

   LLVMValueRef marker = LLVMGetNamedFunction(fe->module->llvm, COMPUTED_MARKER);
   for (LLVMUseRef use = marker ? LLVMGetFirstUse(marker) : nullptr; use;
        use = LLVMGetNextUse(use)) {
      LLVMValueRef call = LLVMGetUser(use);
      computed[LLVMConstIntGetZExtValue(LLVMGetOperand(call, 0))] =
         LLVMGetOperand(call, 1);
   }

   for (unsigned i = 0; i < binding_count(fe); i++, computed += COMPUTED_KINDS) {
      struct binding *binding = binding_at(fe, i);
      const struct air_variable *variable = binding->variable;
      LLVMValueRef predicate = computed[COMPUTED_PREDICATE];

      binding->presence = !predicate                       ? AIRLIFT_PRESENT
                          : !LLVMIsAConstant(predicate)    ? AIRLIFT_OPTIONAL
                          : !LLVMIsAConstantInt(predicate) ? AIRLIFT_ABSENT
                          : LLVMIsNull(predicate)          ? AIRLIFT_ABSENT
                                                           : AIRLIFT_PRESENT;
      binding->index =
         computed_number(fe, binding, computed[COMPUTED_INDEX], variable->index);
      binding->count =
         computed_number(fe, binding, computed[COMPUTED_COUNT], variable->count);
      if (binding->presence != AIRLIFT_ABSENT &&
          (variable->index_global || variable->count_global))
         air_check_location(fe->job, variable, binding->index, binding->count);

      binding->used |= i < fe->shader->entry->argument_count &&
                       LLVMGetFirstUse(LLVMGetParam(fe->state->function, i));
   }
}

nir_def *
fe_is_present(struct frontend *fe, const struct binding *binding)
{
   if (binding->presence != AIRLIFT_OPTIONAL)
      return nir_imm_bool(&fe->b, binding->presence == AIRLIFT_PRESENT);

   unsigned i = 0;
   while (binding_at(fe, i) != binding)
      i++;

   LLVMValueRef predicate = fe->state->computed[i * COMPUTED_KINDS + COMPUTED_PREDICATE];
   return nir_ine_imm(&fe->b, fe_scalar(fe, predicate), 0);
}

/* Gives an unset constant its place in the root buffer. nullptr for any other global. */
struct constant_use *
fe_constant_use(struct frontend *fe, LLVMValueRef global)
{
   for (unsigned i = 0; i < fe->module->constant_count; i++) {
      struct constant_use *use = &fe->shader->constants[i];
      if (fe->module->constants[i].global != global || use->set)
         continue;

      if (!use->dynamic) {
         unsigned size = align(
            LLVMABISizeOfType(fe->module->layout, LLVMGlobalGetValueType(global)), 4);
         use->dynamic = true;
         use->value_offset = align(fe->shader->root_size, size);
         use->defined_offset = use->value_offset + size;
         fe->shader->root_size = use->defined_offset + sizeof(uint32_t);
      }
      return use;
   }
   return nullptr;
}

static struct value *
is_defined(struct frontend *fe, const struct call *call)
{
   LLVMValueRef global = call_operand(call, 0);
   if (!LLVMGetFirstUse(call->instruction))
      return fe_value_of(fe, nir_imm_true(&fe->b));

   const struct constant_use *use = fe_constant_use(fe, global);
   if (!use)
      fe_fail(fe, FAIL_OPERAND, "%s is not given a function constant", call->name);

   return fe_value_of(fe,
                      nir_ine_imm(&fe->b, fe_load_root(fe, use->defined_offset, 1), 0));
}

static struct value *
ignore(struct frontend *fe, const struct call *call)
{
   return nullptr;
}

const struct intrinsic fe_function_constant_intrinsics[] = {
   {"air.is_function_constant_defined", "i1 p2", .emit = is_defined},
   {COMPUTED_MARKER, "void i32 i32", .emit = ignore},
   {0},
};
