/* Finds the loops that wait for another thread's write.
 *
 * A loop waits if its exits depend on memory that is read afresh each time round, and on
 * nothing else that must change: no counter, and no new value to compare and swap.
 * Such a loop only ends if the writer gets to run, which takes fair scheduling between
 * waves, and cannot happen if the writer is a parked lane of the same wave.
 */

#include "util/set.h"

#include "airlift/abi.h"
#include "passes.h"

/* How far to follow a value through phis and arithmetic. */
constexpr unsigned MAX_DEPTH = 8;

struct loop_search {
   nir_loop *loop;
   struct set *seen;
   struct util_dynarray work; /* nir_def *, on which the exits depend */
   nir_intrinsic_instr *poll;
   bool advances;
};

static bool
is_inside(const nir_cf_node *node, const nir_cf_node *outer)
{
   while (node && node != outer)
      node = node->parent;
   return node;
}

static bool
is_atomic(const nir_intrinsic_instr *access)
{
   return nir_intrinsic_has_atomic_op(access);
}

static bool
is_volatile(const nir_intrinsic_instr *access)
{
   return nir_intrinsic_has_access(access) &&
          (nir_intrinsic_access(access) & ACCESS_VOLATILE);
}

static bool
is_shared(const nir_intrinsic_instr *access)
{
   return access->intrinsic == nir_intrinsic_load_shared ||
          access->intrinsic == nir_intrinsic_store_shared ||
          access->intrinsic == nir_intrinsic_shared_atomic ||
          access->intrinsic == nir_intrinsic_shared_atomic_swap;
}

static bool
is_swap(const nir_intrinsic_instr *access)
{
   return is_atomic(access) && nir_intrinsic_atomic_op(access) == nir_atomic_op_cmpxchg;
}

/* Whether `value` is `phi` itself on some path. */
static bool
can_be(nir_def *value, nir_def *phi, unsigned depth)
{
   if (value == phi || depth == 0)
      return value == phi;

   nir_alu_instr *select = nir_def_as_alu_or_null(value);
   if (select && select->op == nir_op_bcsel)
      return can_be(select->src[1].src.ssa, phi, depth - 1) ||
             can_be(select->src[2].src.ssa, phi, depth - 1);

   if (nir_def_is_phi(value)) {
      nir_foreach_phi_src (source, nir_def_as_phi(value)) {
         if (can_be(source->src.ssa, phi, depth - 1))
            return true;
      }
   }
   return false;
}

static bool
depend_on(nir_src *source, void *data)
{
   struct loop_search *search = data;
   bool known;

   _mesa_set_search_or_add(search->seen, source->ssa, &known);
   if (!known && is_inside(&nir_def_block(source->ssa)->cf_node, &search->loop->cf_node))
      util_dynarray_append(&search->work, source->ssa);
   return true;
}

/* A flag that only says whether to go round again is no progress. */
static void
visit_phi(struct loop_search *search, nir_phi_instr *phi)
{
   nir_cf_node *before = nir_cf_node_prev(&phi->instr.block->cf_node);
   if (before && before->type == nir_cf_node_if)
      depend_on(&nir_cf_node_as_if(before)->condition, search);
   if (phi->instr.block != nir_loop_first_block(search->loop) || phi->def.bit_size == 1)
      return;

   nir_foreach_phi_src (source, phi) {
      if (is_inside(&source->pred->cf_node, &search->loop->cf_node))
         search->advances |= !can_be(source->src.ssa, &phi->def, MAX_DEPTH);
   }
}

static void
visit_access(struct loop_search *search, nir_intrinsic_instr *access)
{
   nir_src *expected = &access->src[1];

   if (is_swap(access) && !nir_src_is_const(*expected) &&
       is_inside(&nir_def_block(expected->ssa)->cf_node, &search->loop->cf_node))
      search->advances = true;
   else if (is_atomic(access) && nir_intrinsic_atomic_op(access) == nir_atomic_op_iadd &&
            !(nir_src_is_const(access->src[1]) && nir_src_as_uint(access->src[1]) == 0))
      search->advances = true; /* it takes work from a counter */
   else if (is_atomic(access) || is_volatile(access))
      search->poll = access;
}

/* The access that the loop waits on, or null. */
static nir_intrinsic_instr *
poll_of(nir_loop *loop)
{
   struct loop_search search = {loop, _mesa_pointer_set_create(nullptr)};
   util_dynarray_init(&search.work, search.seen);

   nir_block *after = nir_cf_node_as_block(nir_cf_node_next(&loop->cf_node));
   nir_foreach_pred(exit, after)
   {
      for (nir_cf_node *node = exit->cf_node.parent; node != &loop->cf_node;
           node = node->parent)
         depend_on(&nir_cf_node_as_if(node)->condition, &search);
   }

   while (search.work.size && !search.advances) {
      nir_instr *instr = nir_def_instr(util_dynarray_pop(&search.work, nir_def *));
      if (instr->type == nir_instr_type_phi)
         visit_phi(&search, nir_instr_as_phi(instr));
      else if (instr->type == nir_instr_type_intrinsic)
         visit_access(&search, nir_instr_as_intrinsic(instr));
      nir_foreach_src(instr, depend_on, &search);
   }

   ralloc_free(search.seen);
   return search.advances ? nullptr : search.poll;
}

/* Whether the value is built from the thread's position with nothing that wraps it, so
 * that threads with equal values are neighbours.
 */
static bool
follows_position(nir_def *value, unsigned depth)
{
   nir_alu_instr *alu = nir_def_as_alu_or_null(value);
   if (!value->divergent)
      return true;
   if (!alu)
      return nir_def_is_intrinsic(value) && nir_def_as_intrinsic(value)->intrinsic ==
                                               nir_intrinsic_load_local_invocation_id;
   if (depth == 0 || alu->op == nir_op_iand ||
       (alu->op == nir_op_ushr &&
        !(nir_src_is_const(alu->src[1].src) &&
          nir_alu_src_as_uint(alu->src[1]) <= util_logbase2(AIRLIFT_SIMD_WIDTH))))
      return false;

   for (unsigned i = 0; i < nir_op_infos[alu->op].num_inputs; i++) {
      if (!follows_position(alu->src[i].src.ssa, depth - 1))
         return false;
   }
   return true;
}

/* As in `if (thread_index == 0)`, `if (thread_index < 32)` or `if (simd_group == 0)`. */
static bool
admits_one_simd_group(nir_def *condition, bool holds, unsigned depth)
{
   nir_alu_instr *test = nir_def_as_alu_or_null(condition);
   if (!test || !condition->divergent || depth == 0)
      return false;

   nir_def *a = test->src[0].src.ssa;
   if (test->op == nir_op_inot)
      return admits_one_simd_group(a, !holds, depth - 1);
   if (nir_op_infos[test->op].num_inputs != 2)
      return false;

   nir_def *b = test->src[1].src.ssa;
   if (test->op == (holds ? nir_op_iand : nir_op_ior))
      return admits_one_simd_group(a, holds, depth - 1) ||
             admits_one_simd_group(b, holds, depth - 1);

   bool narrow = test->op == (holds ? nir_op_ieq : nir_op_ine) ||
                 (test->op == (holds ? nir_op_ult : nir_op_uge) &&
                  nir_src_is_const(test->src[1].src) &&
                  nir_alu_src_as_uint(test->src[1]) <= AIRLIFT_SIMD_WIDTH);
   return narrow && follows_position(a, MAX_DEPTH) && follows_position(b, MAX_DEPTH);
}

/* Whether both blocks are within an arm that at most one SIMD group of a wave enters. */
static bool
share_a_simd_group(nir_block *a, nir_block *b)
{
   for (nir_cf_node *node = &a->cf_node; node->parent; node = node->parent) {
      if (node->parent->type != nir_cf_node_if || !is_inside(&b->cf_node, node->parent))
         continue;

      nir_if *branch = nir_cf_node_as_if(node->parent);
      unsigned first_else = nir_if_first_else_block(branch)->index;
      bool holds = a->index < first_else;
      if (holds == (b->index < first_else) &&
          admits_one_simd_group(branch->condition.ssa, holds, MAX_DEPTH))
         return true;
   }
   return false;
}

/* A lock is released where it was taken. A flag may be set through any pointer. */
static bool
may_release(const nir_intrinsic_instr *write, const nir_intrinsic_instr *poll)
{
   bool is_store = !nir_intrinsic_infos[write->intrinsic].has_dest && is_volatile(write);
   if (is_shared(write) != is_shared(poll) || !(is_store || is_atomic(write)))
      return false;
   return !is_atomic(poll) || is_store || write->src[0].ssa == poll->src[0].ssa;
}

/* Lanes that leave the loop, or never enter it, are parked until the last has left. So
 * what they would write after it, short of a barrier that all must reach, never comes.
 */
static bool
waits_for_parked_lanes(nir_loop *loop, nir_intrinsic_instr *poll)
{
   nir_block *first = nir_loop_first_block(loop);
   if (!first->divergent && !nir_loop_is_divergent(loop))
      return false;

   for (nir_block *block = nir_cf_node_cf_tree_next(&loop->cf_node); block;
        block = nir_block_cf_tree_next(block)) {
      nir_foreach_instr (instr, block) {
         if (instr->type != nir_instr_type_intrinsic)
            continue;

         nir_intrinsic_instr *access = nir_instr_as_intrinsic(instr);
         if (access->intrinsic == nir_intrinsic_barrier &&
             nir_intrinsic_execution_scope(access) == SCOPE_WORKGROUP)
            return false;
         if (may_release(access, poll) && !share_a_simd_group(first, block))
            return true;
      }
   }
   return false;
}

enum airlift_wait
airlift_nir_find_waits(nir_shader *nir)
{
   nir_function_impl *impl = nir_shader_get_entrypoint(nir);
   enum airlift_wait found = WAITS_NEVER;

   nir_foreach_block (block, impl) {
      nir_loop *loop = nir_block_get_following_loop(block);
      nir_intrinsic_instr *poll = loop ? poll_of(loop) : nullptr;
      if (!poll)
         continue;

      nir_metadata_require(impl, nir_metadata_block_index | nir_metadata_divergence);
      if (waits_for_parked_lanes(loop, poll))
         return WAITS_FOR_OWN_WAVE;
      found = WAITS_FOR_OTHER_WAVES;
   }
   return found;
}
