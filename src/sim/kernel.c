/* Dispatching a kernel. */
#include "machine.h"

static void
write_ids(struct wave *wave, const unsigned group[3], const unsigned size[3],
          unsigned first)
{
   uint32_t ids[3][MAX_LANES];

   util_dynarray_foreach (&wave->sim->program->inputs, struct port, port) {
      foreach_lane (lane, wave->active.lanes) {
         for (unsigned axis = 0, rest = first + lane; axis < 3; rest /= size[axis++])
            ids[axis][lane] =
               port->kind == PORT_GROUP_ID ? group[axis] : rest % size[axis];
      }
      for (unsigned axis = 0; axis < 3; axis++)
         wave_write_defined(wave, port->components[axis], ids[axis]);
   }
}

/* Each wave runs as far as it can before the next starts, so that a missing barrier
 * shows. One that has ended no longer counts at barriers.
 */
static void
run_threadgroup(struct sim *sim, const unsigned group[3], const unsigned size[3])
{
   unsigned threads = size[0] * size[1] * size[2],
            wave_size = sim->program->code.wave_size;
   unsigned waiting = 0;

   memset(sim->threadgroup_memory.data, (uint8_t)JUNK, sim->threadgroup_memory.size);

   for (unsigned first = 0; first < threads; first += wave_size) {
      struct wave *wave =
         machine_wave(sim, waiting, lanes_below(MIN2(threads - first, wave_size)));
      write_ids(wave, group, size, first);
      wave_run(wave);
      waiting += wave->state != WAVE_ENDED;
   }

   for (bool ended = waiting == 0; !ended;) {
      bool arrived = true;
      for (unsigned i = 0; i < waiting; i++)
         arrived &= sim->waves[i]->state != WAVE_RUNNING;

      ended = true;
      for (unsigned i = 0; i < waiting; i++) {
         struct wave *wave = sim->waves[i];
         if (arrived && wave->state == WAVE_AT_BARRIER)
            wave->state = WAVE_RUNNING;
         wave_run(wave);
         ended &= wave->state == WAVE_ENDED;
      }
   }
}

/* One hardware dispatch. Bit n of `last` picks the partial threadgroup along axis n. */
static void
dispatch_part(struct sim *sim, const unsigned threads[3], const unsigned threadgroup[3],
              unsigned last)
{
   unsigned groups[3], size[3], first[3], skipped[3], at[3];

   for (unsigned axis = 0; axis < 3; axis++) {
      bool partial = last & BITFIELD_BIT(axis);
      groups[axis] = partial ? 1 : threads[axis] / threadgroup[axis];
      size[axis] = partial ? threads[axis] % threadgroup[axis] : threadgroup[axis];
      first[axis] = partial ? threads[axis] / threadgroup[axis] : 0;
      skipped[axis] = MAX2(sim->options.first_group[axis], first[axis]) - first[axis];
      if (groups[axis] <= skipped[axis] || size[axis] == 0)
         return;
   }

   machine_prepare(sim, SIM_KERNEL, &sim->function.main);

   struct airlift_root *root = sim->root;
   for (unsigned axis = 0; axis < 3; axis++) {
      unsigned whole = threads[axis] / threadgroup[axis];

      root->threads_per_grid[axis] = threads[axis];
      root->threadgroups_per_grid[axis] =
         whole + (threads[axis] % threadgroup[axis] != 0);
      if (sim->function.threadgroup[0])
         continue;

      root->dispatch_threads_per_threadgroup[axis] = threadgroup[axis];
      root->threads_per_threadgroup[axis] = size[axis];
      root->first_threadgroup[axis] = first[axis];
      root->first_thread[axis] = first[axis] * threadgroup[axis];
   }

   for (at[2] = skipped[2]; at[2] < groups[2]; at[2]++) {
      for (at[1] = skipped[1]; at[1] < groups[1]; at[1]++) {
         for (at[0] = skipped[0]; at[0] < groups[0]; at[0]++)
            run_threadgroup(sim, at, size);
      }
   }
}

static void
check_dispatch(const struct sim *sim, const unsigned threads[3],
               const unsigned threadgroup[3])
{
   const struct function *function = &sim->function;
   const unsigned *fixed = function->threadgroup;
   double total = (double)threadgroup[0] * threadgroup[1] * threadgroup[2];

   fail_if(function->stage != SIM_KERNEL, sim->job, FAIL_USAGE, "%s is not a kernel",
           function->name);
   fail_if(total < 1 || total > function->max_threads, sim->job, FAIL_USAGE,
           "a threadgroup of %s has from 1 to %u threads, not %.0f", function->name,
           function->max_threads, total);

   for (unsigned axis = 0; axis < 3; axis++) {
      fail_if(fixed[0] &&
                 (threadgroup[axis] != fixed[axis] || threads[axis] % fixed[axis]),
              sim->job, FAIL_USAGE, "%s was compiled for whole threadgroups of %u,%u,%u",
              function->name, fixed[0], fixed[1], fixed[2]);
      fail_if(threads[axis] / threadgroup[axis] >= AIRLIFT_GROUP_LIMIT, sim->job,
              FAIL_USAGE, "the simulator runs fewer than %u threadgroups along an axis",
              AIRLIFT_GROUP_LIMIT);
   }
}

void
sim_dispatch_threads(struct sim *sim, const unsigned threads[3],
                     const unsigned threadgroup[3])
{
   check_dispatch(sim, threads, threadgroup);
   for (unsigned last = 0; last < 8; last++)
      dispatch_part(sim, threads, threadgroup, last);
}

void
sim_dispatch_groups(struct sim *sim, const unsigned groups[3],
                    const unsigned threadgroup[3])
{
   unsigned threads[3];

   for (unsigned axis = 0; axis < 3; axis++) {
      fail_if(__builtin_mul_overflow(groups[axis], threadgroup[axis], &threads[axis]),
              sim->job, FAIL_USAGE, "the grid has more than %u threads along an axis",
              UINT32_MAX);
   }
   sim_dispatch_threads(sim, threads, threadgroup);
}
