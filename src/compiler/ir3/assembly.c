/* The .asm file, and the proof that it means the same as the .bin. */

#include "ir3/ir3_assembler.h"
#include "isa/ir3-isa.h"

#include "backend.h"

static void
disassemble(FILE *stream, unsigned isa, const struct binary *binary, struct extent code)
{
   ir3_isa_disasm((void *)(binary->contents.data + code.offset), (int)code.size, stream,
                  &(struct isa_decode_options){.gpu_id = isa, .show_errors = true});
}

static bool
reassembles(struct backend *backend, char *text, size_t size, struct bytes code)
{
   struct ir3_kernel_info info = {0};
   FILE *stream = fmemopen(text, size, "r");
   struct ir3_shader *parsed = ir3_parse_asm(backend->compiler, &info, stream);
   fclose(stream);

   const struct ir3_shader_variant *variant = parsed ? parsed->variants : nullptr;
   bool same = variant && backend_code_size(variant) == code.size &&
               memcmp(variant->bin, code.data, code.size) == 0;
   ralloc_free(parsed);
   return same;
}

static void
append_part(struct backend *backend, char **assembly, const char *title,
            const struct binary *binary, struct extent code)
{
   char *text;
   size_t size;
   FILE *stream = open_memstream(&text, &size);
   fprintf(stream, "; airlift %s, at byte %u. Branches count from themselves.\n", title,
           code.offset);
   disassemble(stream, backend->shader->options->chip.generation->isa, binary, code);
   fclose(stream);

   bool same =
      reassembles(backend, text, size,
                  (struct bytes){binary->contents.data + code.offset, code.size});
   ralloc_strncat(assembly, text, size);
   free(text);

   fail_if(!same, backend->job, FAIL_ROUND_TRIP,
           "the assembly does not reassemble to the same bytes");
}

struct bytes
backend_assembly(struct backend *backend, const struct binary *binary)
{
   char *assembly = ralloc_strdup(backend->job, "");

   append_part(backend, &assembly, "code", binary, binary->code);
   if (binary->binning_code.size)
      append_part(backend, &assembly, "binning code", binary, binary->binning_code);

   return (struct bytes){(const uint8_t *)assembly, strlen(assembly)};
}
