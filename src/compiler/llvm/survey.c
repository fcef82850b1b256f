/* Walks all that the entry point calls, before it is inlined: refuses recursion and
 * what would grow too large, and notes which of LLVM's passes have work to do. It changes
 * nothing.
 */

#include "translation.h"

/* The largest public function has about 20,000 once it is inlined. */
#define MAX_INLINED_INSTRUCTIONS 1000000
#define MAX_CALL_DEPTH 256

/* Calls to one function are shared if that saves this many instructions, and the
 * function is large enough to be worth the jumps.
 */
#define MIN_SHARED_SAVING 4000
#define MIN_SHARED_SIZE 100

struct callee_facts {
   bool surveyed;
   uint64_t size;     /* once its calls are inlined */
   bool synchronises; /* it cares which threads run it together */
};

struct surveyor {
   struct frontend *fe;
   struct hash_table *functions;
   struct survey found;
};

unsigned
fe_attribute(const char *name)
{
   return LLVMGetEnumAttributeKindForName(name, strlen(name));
}

static LLVMValueRef
callee_of(LLVMValueRef instruction)
{
   return LLVMIsACallInst(instruction) ? LLVMIsAFunction(LLVMGetCalledValue(instruction))
                                       : nullptr;
}

LLVMValueRef
fe_defined_callee(LLVMValueRef instruction)
{
   LLVMValueRef callee = callee_of(instruction);
   return callee && !LLVMIsDeclaration(callee) &&
                LLVMGetCalledFunctionType(instruction) == LLVMGlobalGetValueType(callee)
             ? callee
             : nullptr;
}

static bool
synchronises(struct surveyor *surveyor, LLVMValueRef instruction)
{
   LLVMValueRef callee = callee_of(instruction);
   if (!callee || !LLVMIsDeclaration(callee))
      return false;

   struct callee_facts *facts = lookup(surveyor->functions, callee);
   if (!facts) {
      const struct intrinsic *row = fe_intrinsic_named(air_name(callee));
      facts = rzalloc(surveyor->functions, struct callee_facts);
      facts->synchronises = row && row->crosses_threads;
      _mesa_hash_table_insert(surveyor->functions, callee, facts);
   }
   return facts->synchronises;
}

/* Every loop has an edge to a block that is no later in the listing. */
static bool
branches_back(struct set *earlier, LLVMValueRef terminator)
{
   for (unsigned i = 0; i < LLVMGetNumSuccessors(terminator); i++) {
      if (_mesa_set_search(earlier, LLVMGetSuccessor(terminator, i)))
         return true;
   }
   return false;
}

/* LLVM folds a constant of such a cast to a vector of the wrong length. */
static void
refuse_uneven_cast(struct frontend *fe, LLVMValueRef instruction)
{
   if (!LLVMIsABitCastInst(instruction))
      return;

   LLVMTypeRef from = LLVMTypeOf(LLVMGetOperand(instruction, 0)),
               to = LLVMTypeOf(instruction);
   unsigned narrow = MIN2(fe_bits(from), fe_bits(to)),
            wide = MAX2(fe_bits(from), fe_bits(to));
   if (narrow && wide % narrow) {
      fe->instruction = instruction;
      fe_fail(fe, FAIL_TYPE, "a cast from %s to %s is not supported",
              fe_type_name(fe, from), fe_type_name(fe, to));
   }
}

/* A copy that a call makes of its operand cannot be left in a variable. */
static bool
takes_copies(LLVMValueRef function)
{
   for (unsigned i = 0; i < LLVMCountParams(function); i++) {
      if (LLVMGetEnumAttributeAtIndex(function, i + 1, fe_attribute("byval")))
         return true;
   }
   return false;
}

/* `counts` has how often the function calls each of `callees`. */
static void
add_callees(struct surveyor *surveyor, LLVMValueRef function, struct callee_facts *info,
            struct util_dynarray *callees, struct hash_table *counts)
{
   util_dynarray_foreach (callees, LLVMValueRef, callee) {
      uint64_t size = ((struct callee_facts *)lookup(surveyor->functions, *callee))->size;
      uint64_t copies = (uintptr_t)lookup(counts, *callee);

      if (!info->synchronises && size >= MIN_SHARED_SIZE &&
          (copies - 1) * size >= MIN_SHARED_SAVING && !takes_copies(*callee)) {
         util_dynarray_append(&surveyor->found.shared_calls,
                              ((struct call_pair){function, *callee}));
         surveyor->found.has_allocas = true;
         copies = 1;
      }
      info->size += copies * size;
   }

   fail_if(info->size > MAX_INLINED_INSTRUCTIONS, surveyor->fe->job, FAIL_TOO_LARGE,
           "the function has more than %u instructions once its calls are inlined",
           MAX_INLINED_INSTRUCTIONS);
}

static const struct callee_facts *
survey_function(struct surveyor *surveyor, LLVMValueRef function, unsigned depth)
{
   struct frontend *fe = surveyor->fe;
   struct callee_facts *info = lookup(surveyor->functions, function);
   if (info && !info->surveyed)
      fe_fail(fe, FAIL_RECURSION, "recursion is not supported (%s)", air_name(function));
   if (info)
      return info;
   if (depth > MAX_CALL_DEPTH)
      fe_fail(fe, FAIL_TOO_LARGE, "calls nest more than %u deep", MAX_CALL_DEPTH);

   info = rzalloc(surveyor->functions, struct callee_facts);
   _mesa_hash_table_insert(surveyor->functions, function, info);

   struct set *earlier = _mesa_pointer_set_create(info);
   struct hash_table *counts = _mesa_pointer_hash_table_create(info);
   struct util_dynarray callees;
   util_dynarray_init(&callees, info);

   air_foreach_block (block, function) {
      air_foreach_instruction (instruction, block) {
         refuse_uneven_cast(fe, instruction);
         info->size++;
         info->synchronises |= synchronises(surveyor, instruction);
         surveyor->found.has_allocas |= LLVMIsAAllocaInst(instruction) != nullptr;

         LLVMValueRef callee = fe_defined_callee(instruction);
         if (!callee)
            continue;

         fe->instruction = instruction;
         info->synchronises |= survey_function(surveyor, callee, depth + 1)->synchronises;
         surveyor->found.has_calls = true;

         uintptr_t count = (uintptr_t)lookup(counts, callee);
         _mesa_hash_table_insert(counts, callee, (void *)(count + 1));
         if (count == 0)
            util_dynarray_append(&callees, callee);
      }

      LLVMValueRef terminator = LLVMGetBasicBlockTerminator(block);
      _mesa_set_add(earlier, block);
      surveyor->found.has_loops |= branches_back(earlier, terminator);
   }

   fe->instruction = nullptr;
   add_callees(surveyor, function, info, &callees, counts);
   info->surveyed = true;
   util_dynarray_append(&surveyor->found.functions, function);
   return info;
}

struct survey
fe_survey(struct frontend *fe)
{
   struct surveyor surveyor = {fe, _mesa_pointer_hash_table_create(fe->job)};
   util_dynarray_init(&surveyor.found.functions, fe->job);
   util_dynarray_init(&surveyor.found.shared_calls, fe->job);

   survey_function(&surveyor, fe->state->function, 0);
   ralloc_free(surveyor.functions);
   return surveyor.found;
}
