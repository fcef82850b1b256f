/* What the files of the back end share with each other. */
#pragma once

#include "ir3/ir3_compiler.h"
#include "ir3/ir3_shader.h"

#include "airlift/shader.h"

struct backend {
   struct job *job;
   struct shader *shader;
   struct ir3_compiler *compiler;
   struct ir3_shader *ir3;
   nir_shader *final_nir; /* of the main variant */
};

/* pipeline.c: what all of a shader's variants share, then the rest for one of them. */
void backend_lower_shader(struct backend *backend);
nir_shader *backend_lower_variant(struct ir3_shader_variant *variant, void *data);

/* validate.c */
void backend_validate(const struct backend *backend, nir_shader *nir, const char *when);
void backend_check_lowered(const struct backend *backend, nir_shader *nir);

/* assembly.c: the text of the code, which has been checked to give the same bytes. */
struct bytes backend_assembly(struct backend *backend, const struct binary *binary);

/* compile.c */
struct ir3_compiler *backend_create_compiler(struct job *job,
                                             const struct compile_options *options);

/* Bytes up to the last instruction, without the nops that pad the code. */
unsigned backend_code_size(const struct ir3_shader_variant *variant);
