/* libairlift-runtime: the programs that `airlift compile --archive` has stored, and the
 * root buffers that run them. It has no compiler, and needs only the C library.
 *
 * A call that fails returns NULL or false and fills in `error`, which may be NULL. Any
 * number of threads may use an archive at once.
 *
 * SPDX-License-Identifier: MIT
 */
#ifndef AIRLIFT_RUNTIME_H
#define AIRLIFT_RUNTIME_H

#include "program.h"

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* The bytes are copied. A damaged archive is the error "corrupt". */
struct airlift_archive *airlift_archive_open(const void *data, size_t size,
                                             struct airlift_error *error);
void airlift_archive_close(struct airlift_archive *archive);

/* It belongs to the archive. */
struct airlift_entry {
   const char *input;   /* the library's name, or its path below a folder argument */
   const char *variant; /* "" if it has no name */
   const struct airlift_program *program;
};

/* The entries by their functions' names, and NULL past the last. */
const struct airlift_entry *airlift_archive_entry(const struct airlift_archive *archive,
                                                  size_t index);

struct airlift_query {
   const char *function;
   const struct airlift_value *constants;
   size_t constant_count;

   /* Each of these may be left zero. */
   uint32_t threadgroup[3];
   const char *input, *variant;
};

/* The program that suits the query and has the most built in. It suits if every constant
 * that was set in it has the same value in the query; the others go to its root buffer.
 * A query that names a variant may leave out its constants. It is an error if none suits,
 * or if functions of two inputs do.
 */
const struct airlift_program *airlift_archive_find(const struct airlift_archive *archive,
                                                   const struct airlift_query *query,
                                                   struct airlift_error *error);

/* Writes a program's dynamic function constants to `root`, which has root.size_bytes.
 * Those without a value are zero, and not defined.
 */
bool airlift_root_set_constants(struct airlift_root *root,
                                const struct airlift_program *program,
                                const struct airlift_value *constants, size_t count,
                                struct airlift_error *error);

/* A kernel's grid, which takes several hardware dispatches if it is long, or is not a
 * multiple of the threadgroup.
 *
 *    struct airlift_grid grid = {.threads = {1000, 1, 1}, .threadgroup = {64, 1, 1}};
 *    if (airlift_grid_check(&grid, program, &error))
 *       while (airlift_grid_next(&grid, root))
 *          dispatch(grid.groups, root->threads_per_threadgroup, root);
 */
struct airlift_grid {
   uint32_t threads[3], threadgroup[3];

   /* The current hardware dispatch, in threadgroups. Zeros to begin with. */
   uint32_t first[3], groups[3];
};

bool airlift_grid_check(const struct airlift_grid *grid,
                        const struct airlift_program *program,
                        struct airlift_error *error);

/* Moves to the next dispatch and writes its fields of `root`, or returns false. */
bool airlift_grid_next(struct airlift_grid *grid, struct airlift_root *root);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
