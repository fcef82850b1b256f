/* The parts of a root buffer that need no GPU address. */
#include <string.h>

#include "airlift/runtime.h"
#include "call.h"
#include "values.h"

constexpr uint32_t MAX_GROUPS = AIRLIFT_GROUP_LIMIT - 1;

struct filling {
   uint8_t *root;
   const struct airlift_program *program;
   const struct airlift_value *values;
   size_t count;
};

static void *
set_constants(struct job *job, const void *data)
{
   static const uint8_t zeros[AIRLIFT_MAX_CONSTANT_BYTES];
   const struct filling *filling = data;
   auto constants = &filling->program->function_constants;

   for (uint32_t i = 0; i < constants->count; i++) {
      const struct airlift_constant *constant = &constants->items[i];
      const void *value =
         value_of_constant(job, constant, filling->values, filling->count);

      fail_if(constant->state == AIRLIFT_CONSTANT_SET && value &&
                 memcmp(value, constant->value, constant->size_bytes) != 0,
              job, FAIL_USAGE, "%s was compiled with another value of `%s`",
              filling->program->name, constant->name);
      if (constant->state != AIRLIFT_CONSTANT_DYNAMIC)
         continue;

      memcpy(filling->root + constant->value_offset_bytes, value ?: zeros,
             constant->size_bytes);
      memcpy(filling->root + constant->defined_offset_bytes,
             &(uint32_t){value != nullptr}, sizeof(uint32_t));
   }
   return filling->root;
}

bool
airlift_root_set_constants(struct airlift_root *root,
                           const struct airlift_program *program,
                           const struct airlift_value *constants, size_t count,
                           struct airlift_error *error)
{
   return call_with_job(set_constants,
                        &(struct filling){(uint8_t *)root, program, constants, count},
                        error);
}

struct dispatch {
   const struct airlift_grid *grid;
   const struct airlift_program *program;
};

static void *
check_grid(struct job *job, const void *data)
{
   const struct airlift_grid *grid = ((const struct dispatch *)data)->grid;
   const struct airlift_program *program = ((const struct dispatch *)data)->program;
   const uint32_t *size = grid->threadgroup, *fixed = program->kernel.threadgroup;
   double total = (double)size[0] * size[1] * size[2];

   fail_if(program->stage != AIRLIFT_KERNEL, job, FAIL_USAGE, "%s is not a kernel",
           program->name);
   fail_if(total < 1 || total > program->kernel.max_threads, job, FAIL_USAGE,
           "a threadgroup of %s has from 1 to %u threads, not %.0f", program->name,
           program->kernel.max_threads, total);

   for (unsigned axis = 0; fixed[0] && axis < 3; axis++) {
      fail_if(size[axis] != fixed[axis] || grid->threads[axis] % fixed[axis], job,
              FAIL_USAGE, "%s was compiled for whole threadgroups of %u,%u,%u",
              program->name, fixed[0], fixed[1], fixed[2]);
      fail_if(!program->kernel.splittable &&
                 grid->threads[axis] / fixed[axis] > MAX_GROUPS,
              job, FAIL_USAGE,
              "%s has at most %u threadgroups along an axis; compile it again for more",
              program->name, MAX_GROUPS);
   }
   return (void *)grid;
}

bool
airlift_grid_check(const struct airlift_grid *grid, const struct airlift_program *program,
                   struct airlift_error *error)
{
   return call_with_job(check_grid, &(struct dispatch){grid, program}, error);
}

/* Starts an axis at a threadgroup: a run of whole ones, or the partial last one. Returns
 * false past the end.
 */
static bool
start_at(struct airlift_grid *grid, unsigned axis, uint32_t first)
{
   uint32_t whole = grid->threads[axis] / grid->threadgroup[axis];
   bool is_ragged = grid->threads[axis] % grid->threadgroup[axis];

   grid->first[axis] = first;
   grid->groups[axis] =
      first < whole ? MIN2(whole - first, MAX_GROUPS) : first == whole && is_ragged;
   return grid->groups[axis];
}

static bool
advance(struct airlift_grid *grid)
{
   if (!grid->groups[0])
      return start_at(grid, 2, 0) && start_at(grid, 1, 0) && start_at(grid, 0, 0);

   for (unsigned axis = 0; axis < 3; axis++) {
      if (start_at(grid, axis, grid->first[axis] + grid->groups[axis]))
         return true;
      start_at(grid, axis, 0);
   }
   grid->groups[0] = 0;
   return false;
}

bool
airlift_grid_next(struct airlift_grid *grid, struct airlift_root *root)
{
   if (!advance(grid))
      return false;

   for (unsigned axis = 0; axis < 3; axis++) {
      uint32_t threads = grid->threads[axis], size = grid->threadgroup[axis];
      uint32_t first_thread = grid->first[axis] * size;

      root->threads_per_grid[axis] = threads;
      root->threadgroups_per_grid[axis] = threads / size + (threads % size != 0);
      root->dispatch_threads_per_threadgroup[axis] = size;
      root->threads_per_threadgroup[axis] = MIN2(threads - first_thread, size);
      root->first_threadgroup[axis] = grid->first[axis];
      root->first_thread[axis] = first_thread;
   }
   return true;
}
