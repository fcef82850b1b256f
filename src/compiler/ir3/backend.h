/* The back end: NIR's passes and ir3. */
#pragma once

#include "ir3/ir3_compiler.h"
#include "ir3/ir3_shader.h"

#include "shader.h"

struct backend {
   struct job *job;
   const struct shader *shader;
   struct ir3_compiler *compiler;
   struct ir3_shader *ir3;
   nir_shader *final_nir; /* of the main variant */
   unsigned exact_sequences;
};

/* Where a part of a .bin lies, in bytes. */
struct extent {
   unsigned offset, size;
};

struct binary {
   struct bytes contents;
   struct extent code, binning_code, tables; /* code sizes leave out the padding */
   const struct ir3_shader_variant *variant; /* and its ->binning */
   unsigned max_threads, exact_sequences;
};

/* pipeline.c: what all of a shader's variants share, then the rest for one of them. */
void backend_lower_shader(struct backend *backend);
void backend_finish_lowering(struct backend *backend);
nir_shader *backend_lower_variant(struct ir3_shader_variant *variant, void *data);

/* validate.c */
void backend_validate(const struct backend *backend, nir_shader *nir, const char *when);
void backend_check_lowered(const struct backend *backend, nir_shader *nir);

/* assembly.c: the text of the code, which has been checked to give the same bytes. */
struct bytes backend_assembly(struct backend *backend, const struct binary *binary);

/* generate.c, in the order that they are called. */
void backend_init(void);
struct ir3_compiler *backend_create_compiler(struct job *job,
                                             const struct compile_options *options);
void backend_optimise(struct backend *backend, const struct shader *shader);
struct binary backend_generate(struct backend *backend);

/* Bytes up to the last instruction, without the nops that pad the code. */
unsigned backend_code_size(const struct ir3_shader_variant *variant);
