/* Each NIR pass before and after: on code that it is for, and on code that it must leave.
 *
 * Prints the name of each pass that does as its row says, and complains of the others.
 */
#include "compiler/nir/nir_builder.h"

#include "passes.h"

static nir_def *
varying(nir_builder *b)
{
   return nir_channel(b, nir_load_local_invocation_id(b), 0);
}

static nir_def *
uniform(nir_builder *b)
{
   return nir_channel(b, nir_load_workgroup_id(b), 0);
}

static nir_def *
load(nir_builder *b, nir_def *offset)
{
   return nir_load_shared(b, 1, 32, offset, .align_mul = 4);
}

static void
keep(nir_builder *b, nir_def *x)
{
   nir_store_shared(b, x, varying(b), .align_mul = 4);
}

static void
small_if(nir_builder *b, bool applies)
{
   nir_def *x = applies ? varying(b) : uniform(b);
   nir_push_if(b, nir_ieq_imm(b, x, 3));
   nir_def *more = nir_iadd_imm(b, x, 5);
   nir_pop_if(b, nullptr);
   keep(b, nir_if_phi(b, more, x));
}

static void
barrier_in_if(nir_builder *b, bool applies)
{
   nir_push_if(b, nir_ult_imm(b, applies ? varying(b) : uniform(b), 64));
   nir_barrier(b, .execution_scope = SCOPE_WORKGROUP, .memory_scope = SCOPE_WORKGROUP,
               .memory_semantics = NIR_MEMORY_ACQ_REL,
               .memory_modes = nir_var_mem_shared);
   nir_pop_if(b, nullptr);
}

static void
half_square(nir_builder *b, bool applies)
{
   nir_def *x = applies ? nir_u2u16(b, varying(b)) : nir_u2f16(b, varying(b));
   keep(b, nir_fmul(b, x, x));
}

static void
shuffle(nir_builder *b, bool applies)
{
   nir_def *lane = nir_iand_imm(b, applies ? uniform(b) : varying(b), 31);
   keep(b,
        nir_shuffle(b, varying(b), nir_ior(b, nir_iand_imm(b, varying(b), ~31), lane)));
}

static void
buffer_load(nir_builder *b, bool applies)
{
   keep(b, applies ? nir_load_ssbo(b, 1, 32, nir_imm_ivec2(b, 0, 1), varying(b))
                   : load(b, varying(b)));
}

static void
product(nir_builder *b, bool applies)
{
   nir_def *x = nir_u2uN(b, load(b, varying(b)), applies ? 32 : 16);
   keep(b, nir_imul(b, x, x));
}

static void
conversion(nir_builder *b, bool applies)
{
   nir_def *x = load(b, varying(b));
   keep(b, applies ? nir_f2i32_sat(b, x) : nir_fsat(b, x));
}

static void
neighbours(nir_builder *b, bool applies)
{
   nir_def *first = load(b, varying(b)), *x = load(b, first);
   keep(b, nir_ixor(b, x, load(b, applies ? nir_iadd_imm(b, first, 36) : x)));
}

static void
polling_loop(nir_builder *b, bool applies)
{
   nir_def *offset = uniform(b);
   nir_push_loop(b);
   nir_def *flag = applies ? nir_load_shared(b, 1, 32, offset,
                                             .access = ACCESS_VOLATILE | ACCESS_COHERENT)
                           : offset;
   nir_break_if(b, nir_ine_imm(b, flag, 0));
   nir_pop_loop(b, nullptr);
}

static bool
keep_half_denormals(nir_shader *nir)
{
   unsigned sequences = 0;
   airlift_nir_keep_half_denormals(nir, &sequences);
   return sequences;
}

static bool
find_waits(nir_shader *nir)
{
   return airlift_nir_find_waits(nir) != WAITS_NEVER;
}

static const struct row {
   const char *name;
   bool (*pass)(nir_shader *nir);
   void (*build)(nir_builder *b, bool applies);
   const char *gained; /* what the code has only afterwards; nullptr for an analysis */
} rows[] = {
   {"choose_branches", airlift_nir_choose_branches, small_if, "flatten"},
   {"drain_barriers", airlift_nir_drain_barriers, barrier_in_if, "shared_atomic"},
   {"keep_half_denormals", keep_half_denormals, half_square, "umax"},
   {"lower_broadcasts", airlift_nir_lower_broadcasts, shuffle, "read_invocation"},
   {"lower_global_access", airlift_nir_lower_global_access, buffer_load,
    "load_global_offset"},
   {"lower_multiplies", airlift_nir_lower_multiplies, product, "imadsh_mix16"},
   {"lower_saturation", airlift_nir_lower_saturation, conversion, "f2i32 "},
   {"share_offsets", airlift_nir_share_offsets, neighbours, "base=36"},
   {"find_waits", find_waits, polling_loop},
};

static bool
behaves(const struct row *row, bool applies)
{
   static const nir_shader_compiler_options options;
   nir_builder b = nir_builder_init_simple_shader(MESA_SHADER_COMPUTE, &options, "test");
   b.shader->info.workgroup_size_variable = true;
   row->build(&b, applies);

   bool had = row->gained && strstr(nir_shader_as_str(b.shader, b.shader), row->gained);
   bool changed = row->pass(b.shader);
   nir_validate_shader(b.shader, row->name);
   const char *after = nir_shader_as_str(b.shader, b.shader);

   bool right = !had && changed == applies &&
                (!row->gained || (strstr(after, row->gained) != nullptr) == applies);
   if (!right)
      fprintf(stderr, "%s, where it %s:\n%s", row->name,
              applies ? "applies" : "does not apply", after);
   ralloc_free(b.shader);
   return right;
}

int
main(void)
{
   glsl_type_singleton_init_or_ref();
   for (unsigned i = 0; i < ARRAY_SIZE(rows); i++) {
      if (behaves(&rows[i], true) && behaves(&rows[i], false))
         puts(rows[i].name);
   }
   glsl_type_singleton_decref();
}
