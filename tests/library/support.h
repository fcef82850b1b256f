/* What the clients of the libraries share. */
#pragma once

#include <stdio.h>
#include <stdlib.h>

#include "airlift/program.h"

static inline void *
read_whole(const char *path, size_t *size)
{
   FILE *file = fopen(path, "rb");
   if (!file || fseek(file, 0, SEEK_END) != 0)
      exit(1);

   *size = ftell(file);
   void *contents = malloc(*size + 1);
   if (fseek(file, 0, SEEK_SET) != 0 || fread(contents, 1, *size, file) != *size)
      exit(1);
   fclose(file);
   return contents;
}

/* The binary's hash, or the error's code and message. `text` has room for either. */
static inline void
spell_result(char text[1100], const struct airlift_program *program,
             const struct airlift_error *error)
{
   if (!program)
      sprintf(text, "%s: %s", error->code, error->message);
   for (size_t i = 0; program && i < sizeof(program->binary.sha256); i++)
      sprintf(text + 2 * i, "%02x", program->binary.sha256[i]);
}
