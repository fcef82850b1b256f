/* --verify. Mesa's validators abort when they find a fault. */

#include "compiler/nir/nir_builder.h"

#include "backend.h"

/* Our patch builds it under this name where nir.h has a stub. */
#ifdef NDEBUG
void nir_validate_shader_ndebug(nir_shader *nir, const char *when);
#define nir_validate_shader nir_validate_shader_ndebug
#endif

static bool
is_wide_arithmetic(nir_builder *b, nir_alu_instr *alu, void *backend)
{
   if (alu->def.bit_size != 64 && alu->src[0].src.ssa->bit_size != 64)
      return false;

   fail_if(alu->op != nir_op_pack_64_2x32_split &&
              alu->op != nir_op_unpack_64_2x32_split_x &&
              alu->op != nir_op_unpack_64_2x32_split_y && alu->op != nir_op_u2u64 &&
              !nir_op_is_vec_or_mov(alu->op),
           ((const struct backend *)backend)->job, FAIL_INTERNAL,
           "a 64-bit %s was not lowered", nir_op_infos[alu->op].name);
   return false;
}

/* ir3 would silently do the low half of it. So this check is always on. */
void
backend_check_lowered(const struct backend *backend, nir_shader *nir)
{
   nir_shader_alu_pass(nir, is_wide_arithmetic, nir_metadata_all, (void *)backend);
}

void
backend_validate(const struct backend *backend, nir_shader *nir, const char *when)
{
   if (backend->shader->options->verify)
      nir_validate_shader(nir, when);
}
