#include "describe.h"

struct airlift_program *
describe(struct job *job, const struct shader *shader,
         const struct descriptor_use *descriptors, const struct binary *binary)
{
   const struct compile_options *options = shader->options;
   const struct ir3_shader_variant *v = binary->variant;
   struct airlift_program *program = ralloc(job, struct airlift_program);
   const struct describing d = {job, shader, descriptors, binary, program};

   *program = (struct airlift_program){
      .name = shader->entry->name,
      .stage = shader->stage->id,
      .chip = {ralloc_strdup(program, options->chip.name), options->chip.id.chip_id},
      .options = options->code,
      .binary = {binary->contents.data, binary->contents.size},
      .code = describe_code(&d, v, binary->code),
      .exact_sequences = shader->exact_sequences + binary->exact_sequences,
      .stats = describe_statistics(&v->info),
   };
   memcpy(program->binary.sha256, digest_of(binary->contents).bytes,
          sizeof(program->binary.sha256));
   if (!shader->stage->has_threadgroups)
      memset(program->options.threadgroup, 0, sizeof(program->options.threadgroup));
   if (v->binning)
      program->binning_code = describe_code(&d, v->binning, binary->binning_code);

   describe_resources(&d);
   describe_stage(&d);
   return program;
}
