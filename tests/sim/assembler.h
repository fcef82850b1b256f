/* Mesa's assembler, for the programs that tests and tools drive. */
#pragma once

#include "ir3/ir3_assembler.h"
#include "ir3/ir3_compiler.h"
#include "ir3/ir3_shader.h"

#include "chip.h"
#include "job.h"

/* Without padding. There is no data if the text does not assemble. */
static inline struct bytes
assemble(void *context, const char *text)
{
   struct chip chip;
   chip_find(CHIP_DEFAULT, &chip);

   struct ir3_compiler *compiler =
      ir3_compiler_create(nullptr, &chip.id, chip.info,
                          &(struct ir3_compiler_options){.disable_cache = true});
   FILE *in = fmemopen((char *)text, strlen(text), "r");
   struct ir3_shader *shader = ir3_parse_asm(compiler, &(struct ir3_kernel_info){0}, in);
   struct bytes code = {0};

   if (shader) {
      const struct ir3_shader_variant *variant = shader->variants;
      code.size =
         sizeof(uint64_t) * list_length(&ir3_start_block(variant->ir)->instr_list);
      code.data = ralloc_memdup(context, variant->bin, code.size);
   }
   fclose(in);
   ralloc_free(shader);
   ir3_compiler_destroy(compiler);
   return code;
}
