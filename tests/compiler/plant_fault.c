/* Gives one of Mesa's validators a program with or without a fault, as --verify runs
 * them.
 *
 *    plant-fault nir|ir3|registers [fault]
 */

#include <string.h>

#include "compiler/nir/nir_builder.h"
#include "ir3/ir3_ra.h"

#include "backend.h"

/* The fault is an add of two sizes. */
static void
check_nir(struct backend *backend, bool fault)
{
   nir_builder b = nir_builder_init_simple_shader(
      MESA_SHADER_COMPUTE, ir3_get_compiler_options(backend->compiler), "planted");
   ralloc_steal(backend->job, b.shader);

   nir_def *narrow = nir_imm_intN_t(&b, 1, 16), *wide = nir_imm_int(&b, 1);
   nir_alu_instr *add = nir_def_as_alu(nir_iadd(&b, wide, wide));
   if (fault)
      nir_src_rewrite(&add->src[1].src, narrow);

   backend_validate(backend, b.shader, "with a planted fault");
}

/* first = 1; second = 2; sum = first + second. For ir3 the fault is a source of the wrong
 * size. For the allocator it is that the second value overwrites the first.
 */
static void
check_ir3(struct backend *backend, bool registers, bool fault)
{
   struct ir3_shader_variant variant = {
      .type = MESA_SHADER_COMPUTE,
      .compiler = backend->compiler,
      .mergedregs = true,
   };
   struct ir3 *ir = variant.ir = ir3_create(backend->compiler, &variant);
   struct ir3_block *block = ir3_block_create(ir);
   list_addtail(&block->node, &ir->block_list);
   struct ir3_builder b = ir3_builder_at(ir3_after_block(block));

   struct ir3_instruction *first = create_immed(&b, 1), *second = create_immed(&b, 2);
   struct ir3_instruction *sum = ir3_ADD_U(&b, first, 0, second, 0);

   if (registers) {
      first->dsts[0]->num = sum->srcs[0]->num = sum->dsts[0]->num = 0;
      second->dsts[0]->num = sum->srcs[1]->num = fault ? 0 : 1;
      ir3_ra_validate(&variant, RA_FULL_SIZE, RA_HALF_SIZE, 1, false);
   } else {
      sum->srcs[1]->flags |= fault ? IR3_REG_HALF : 0;
      ir3_validate(ir);
   }
   ir3_destroy(ir);
}

int
main(int argc, char **argv)
{
   struct compile_options options = {.verify = true};
   if (argc < 2 || !chip_find(CHIP_DEFAULT, &options.chip))
      return 2;

   compile_init();
   struct backend backend = {.job = job_create(nullptr),
                             .shader = &(struct shader){.options = &options}};
   backend.compiler = backend_create_compiler(backend.job, &options);

   if (strcmp(argv[1], "nir") == 0)
      check_nir(&backend, argc > 2);
   else
      check_ir3(&backend, strcmp(argv[1], "registers") == 0, argc > 2);

   ralloc_free(backend.job);
   return 0;
}
