/* libairlift: compiles Metal functions for an Adreno, inside your process.
 *
 *    compiler = airlift_compiler_create(&(struct airlift_setup){.chip = "a750"}, &error);
 *    library = airlift_library_open(bytes, size, &error);
 *    program = airlift_compile(compiler, library, &request, &error);
 *
 * A call that fails returns NULL and fills in `error`, which may be NULL. Compilers and
 * libraries never change, so any number of threads may compile with them at once. The
 * library does not fork, print, exit or use the environment. Its LLVM and its Mesa are
 * its own, and the process may have others. A compile may need 8 MiB of stack.
 *
 * A .metallib stores a hash of each function's bitcode, and that is checked first.
 * Bitcode without one (an .air file, or a library whose hashes were made to fit) goes
 * straight to LLVM's reader, and if it is damaged it can crash or hang the process, or
 * corrupt its memory. Compile what you do not trust with the command line, whose workers
 * are forked.
 *
 * SPDX-License-Identifier: MIT
 */
#ifndef AIRLIFT_COMPILER_H
#define AIRLIFT_COMPILER_H

#include "program.h"

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* Such as "0.2.0". */
const char *airlift_version(void);

struct airlift_setup {
   const char *chip;     /* a name or id of `airlift chips`; NULL for a740 */
   const char *cache;    /* a folder, which processes may share; NULL for no cache */
   uint64_t cache_bytes; /* its limit; 0 for 2 GiB */
};

struct airlift_compiler *airlift_compiler_create(const struct airlift_setup *setup,
                                                 struct airlift_error *error);
void airlift_compiler_destroy(struct airlift_compiler *compiler);

/* A .metallib, bitcode or textual IR. The bytes are copied. */
struct airlift_library *airlift_library_open(const void *data, size_t size,
                                             struct airlift_error *error);
void airlift_library_close(struct airlift_library *library);

struct airlift_function {
   const char *name;
   const char *stage; /* "vertex", "fragment", "kernel", or one that is refused */
};

/* The functions in order, and NULL past the last. They belong to the library. */
const struct airlift_function *
airlift_library_function(const struct airlift_library *library, size_t index);

struct airlift_request {
   const char *function;

   /* As in Metal, values for constants that the function lacks are ignored. Those that
    * get no value are read from the root buffer at run time.
    */
   const struct airlift_value *constants;
   size_t constant_count;

   struct airlift_options options;
};

/* The program needs neither the compiler nor the library afterwards. */
const struct airlift_program *airlift_compile(const struct airlift_compiler *compiler,
                                              const struct airlift_library *library,
                                              const struct airlift_request *request,
                                              struct airlift_error *error);
void airlift_program_free(const struct airlift_program *program);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
