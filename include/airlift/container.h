/* What a file holds, as far as that can be told without LLVM. */
#pragma once

#include "airlift/digest.h"

#define MAX_LIBRARY_FUNCTIONS 1000000

struct container_function {
   const char *name;
   const char *stage;   /* "vertex", "kernel", "mesh" and so on */
   struct bytes module; /* within the file */
   const uint8_t *hash; /* the module's stored SHA-256, or NULL */
};

/* A library names its functions. A bare module does not. */
struct container {
   struct bytes bare_module; /* bitcode or text; no data for a library */
   struct container_function *functions;
   unsigned function_count;
};

/* `contents` must be followed by a zero byte, and outlive the result. */
struct container container_read(struct job *job, struct bytes contents);

/* Whether a library can give a function this stage. */
bool container_has_stage(const char *stage);

/* Takes apart `text`, which is LLVM's print of a sound AIR module. */
struct slicer *slicer_create(void *context, char *text);

/* A module of its own, as text, for the index-th entry point of a stage. */
struct bytes slicer_cut(struct slicer *slicer, const char *stage, unsigned index);
