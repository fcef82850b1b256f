/* Lets accesses whose offsets differ by a constant share one register, with the
 * difference in the instruction's immediate.
 *
 * It is not enough to split an offset into x + c: the sum is modulo 2^32 in the program
 * and not in the hardware, so that is wrong when x is negative. But the offset of an
 * access that has run is known to be in range. So a later access may add to that one,
 * its "anchor". Offsets are compared as sums of scaled terms, which finds that
 * a[i + 1] is next to a[i].
 */

#include "compiler/nir/nir_builder.h"

#include "passes.h"

#define MAX_TERMS 8
#define MAX_DEPTH 10

/* Hashed and compared as bytes. */
struct terms {
   struct term {
      uint32_t def, component, scale;
   } term[MAX_TERMS];
   uint32_t count;
   uint32_t limit; /* of the immediate, which keeps the kinds of memory apart */
};

struct sum {
   struct terms terms;
   uint32_t constant;
};

struct anchor {
   struct sum sum;
   nir_def *offset;
   nir_block *block;
};

static bool
add_term(struct terms *terms, nir_scalar x, uint32_t scale)
{
   struct term term = {x.def->index, x.comp, scale};
   if (terms->count == MAX_TERMS)
      return false;

   unsigned i = terms->count++;
   for (; i > 0 && memcmp(&terms->term[i - 1], &term, sizeof(term)) > 0; i--)
      terms->term[i] = terms->term[i - 1];
   terms->term[i] = term;
   return true;
}

static unsigned
low_zero_bits(nir_scalar x, unsigned depth)
{
   if (nir_scalar_is_const(x))
      return nir_scalar_as_uint(x) ? ffsll((long long)nir_scalar_as_uint(x)) - 1 : 32;
   if (!nir_scalar_is_alu(x) || depth == 0 ||
       nir_op_infos[nir_scalar_alu_op(x)].num_inputs != 2)
      return 0;

   nir_scalar a = nir_scalar_chase_alu_src(x, 0), b = nir_scalar_chase_alu_src(x, 1);
   switch (nir_scalar_alu_op(x)) {
   case nir_op_ishl:
      return low_zero_bits(a, depth - 1) +
             (nir_scalar_is_const(b) ? nir_scalar_as_uint(b) % 32 : 0);
   case nir_op_imul:
      return low_zero_bits(a, depth - 1) + low_zero_bits(b, depth - 1);
   case nir_op_iand:
      return MAX2(low_zero_bits(a, depth - 1), low_zero_bits(b, depth - 1));
   case nir_op_iadd:
   case nir_op_ior:
      return MIN2(low_zero_bits(a, depth - 1), low_zero_bits(b, depth - 1));
   default:
      return 0;
   }
}

/* Adds x * scale to the sum. Returns false if that has too many terms. */
static bool
accumulate(struct sum *sum, nir_scalar x, uint32_t scale, unsigned depth)
{
   if (nir_scalar_is_const(x)) {
      sum->constant += (uint32_t)nir_scalar_as_uint(x) * scale;
      return true;
   }
   if (!nir_scalar_is_alu(x) || depth == 0 ||
       nir_op_infos[nir_scalar_alu_op(x)].num_inputs != 2)
      return add_term(&sum->terms, x, scale);

   nir_op op = nir_scalar_alu_op(x);
   nir_scalar a = nir_scalar_chase_alu_src(x, 0), b = nir_scalar_chase_alu_src(x, 1);
   if (nir_scalar_is_const(a) && op != nir_op_ishl)
      SWAP(a, b);

   bool by_constant = nir_scalar_is_const(b);
   uint32_t constant = by_constant ? nir_scalar_as_uint(b) : 0;

   /* LLVM writes an add as an or where no bits overlap. */
   if (op == nir_op_iadd || (op == nir_op_ior && by_constant &&
                             util_last_bit(constant) <= low_zero_bits(a, 4)))
      return accumulate(sum, a, scale, depth - 1) && accumulate(sum, b, scale, depth - 1);
   if (op == nir_op_imul && by_constant)
      return accumulate(sum, a, scale * constant, depth - 1);
   if (op == nir_op_ishl && by_constant)
      return accumulate(sum, a, scale << constant % 32, depth - 1);
   return add_term(&sum->terms, x, scale);
}

static unsigned
immediate_limit(const nir_intrinsic_instr *access)
{
   switch (access->intrinsic) {
   case nir_intrinsic_load_global_offset:
   case nir_intrinsic_store_global_offset:
      return 255;
   case nir_intrinsic_load_shared:
   case nir_intrinsic_store_shared:
      return 4095;
   case nir_intrinsic_load_scratch:
   case nir_intrinsic_store_scratch:
      return 4094;
   default:
      return 0;
   }
}

/* The offset is the last source of each of these. */
static nir_src *
offset_of(nir_intrinsic_instr *access)
{
   return &access->src[nir_intrinsic_infos[access->intrinsic].num_srcs - 1];
}

static void
set_offset(nir_builder *b, nir_intrinsic_instr *access, nir_def *offset,
           uint32_t immediate)
{
   /* For private memory ir3 finds the immediate in an add that cannot wrap. */
   if (nir_intrinsic_has_base(access))
      nir_intrinsic_set_base(access, (int)immediate);
   else if (immediate)
      offset = nir_iadd_nuw(b, offset, nir_imm_int(b, (int)immediate));

   nir_src_rewrite(offset_of(access), offset);
}

static bool
share(nir_builder *b, nir_intrinsic_instr *access, void *data)
{
   struct hash_table *anchors = data;
   struct sum sum = {.terms.limit = immediate_limit(access)};
   if (!sum.terms.limit)
      return false;

   nir_def *offset = offset_of(access)->ssa;
   if (!accumulate(&sum, nir_get_scalar(offset, 0), 1, MAX_DEPTH))
      return false;

   b->cursor = nir_before_instr(&access->instr);
   if (sum.terms.count == 0) {
      uint32_t immediate = sum.constant & (util_next_power_of_two(sum.terms.limit) - 1);
      if (!nir_intrinsic_has_base(access))
         return false;

      set_offset(b, access, nir_imm_int(b, (int)(sum.constant - immediate)), immediate);
      return true;
   }

   struct hash_entry *entry = _mesa_hash_table_search(anchors, &sum.terms);
   struct anchor *anchor = entry ? entry->data : nullptr;
   uint32_t distance = anchor ? sum.constant - anchor->sum.constant : UINT32_MAX;

   if (distance <= sum.terms.limit &&
       nir_block_dominates(anchor->block, access->instr.block)) {
      set_offset(b, access, anchor->offset, distance);
      return true;
   }

   anchor = ralloc(anchors, struct anchor);
   *anchor = (struct anchor){sum, offset, access->instr.block};
   _mesa_hash_table_insert(anchors, &anchor->sum.terms, anchor);
   return false;
}

static uint32_t
hash_terms(const void *terms)
{
   return _mesa_hash_data(terms, sizeof(struct terms));
}

static bool
terms_equal(const void *a, const void *b)
{
   return memcmp(a, b, sizeof(struct terms)) == 0;
}

bool
airlift_nir_share_offsets(nir_shader *nir)
{
   nir_metadata_require(nir_shader_get_entrypoint(nir), nir_metadata_control_flow);

   struct hash_table *anchors = _mesa_hash_table_create(nullptr, hash_terms, terms_equal);
   bool progress =
      nir_shader_intrinsics_pass(nir, share, nir_metadata_control_flow, anchors);
   ralloc_free(anchors);
   return progress;
}
