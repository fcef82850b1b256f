/* Dispatching a kernel. */
#include "call.h"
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
               port->kind == AIRLIFT_PORT_GROUP_ID ? group[axis] : rest % size[axis];
      }
      for (unsigned axis = 0; axis < 3; axis++)
         wave_write_defined(wave, port->components[axis], ids[axis]);
   }
}

/* Each wave runs as far as it can before the next starts, so that a missing barrier
 * shows. Nothing says that one that has ended stops counting at barriers.
 */
static void
run_threadgroup(struct sim *sim, const unsigned group[3], const unsigned size[3])
{
   unsigned threads = size[0] * size[1] * size[2],
            wave_size = sim->program->code.wave_size;
   unsigned waiting = 0, waves = DIV_ROUND_UP(threads, wave_size);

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
      unsigned at_barrier = 0;
      for (unsigned i = 0; i < waiting; i++) {
         arrived &= sim->waves[i]->state != WAVE_RUNNING;
         at_barrier += sim->waves[i]->state == WAVE_AT_BARRIER;
      }

      ended = true;
      for (unsigned i = 0; i < waiting; i++) {
         struct wave *wave = sim->waves[i];
         if (arrived && wave->state == WAVE_AT_BARRIER) {
            if (at_barrier < waves)
               wave_fault(wave, "waits for a wave that has ended");
            wave->state = WAVE_RUNNING;
         }
         wave_run(wave);
         ended &= wave->state == WAVE_ENDED;
      }
   }
}

static void
run_dispatch(struct sim *sim, const struct airlift_grid *grid)
{
   unsigned skipped[3], at[3], size[3];
   for (unsigned axis = 0; axis < 3; axis++) {
      size[axis] = sim->root->threads_per_threadgroup[axis];
      skipped[axis] =
         MAX2(sim->options.first_group[axis], grid->first[axis]) - grid->first[axis];
   }

   for (at[2] = skipped[2]; at[2] < grid->groups[2]; at[2]++) {
      for (at[1] = skipped[1]; at[1] < grid->groups[1]; at[1]++) {
         for (at[0] = skipped[0]; at[0] < grid->groups[0]; at[0]++)
            run_threadgroup(sim, at, size);
      }
   }
}

static bool
is_skipped(const struct sim *sim, const struct airlift_grid *grid)
{
   for (unsigned axis = 0; axis < 3; axis++) {
      if (grid->first[axis] + grid->groups[axis] <= sim->options.first_group[axis])
         return true;
   }
   return false;
}

void
sim_dispatch_threads(struct sim *sim, const unsigned threads[3],
                     const unsigned threadgroup[3])
{
   struct airlift_grid grid = {};
   struct airlift_root dispatch;
   struct airlift_error error;

   memcpy(grid.threads, threads, sizeof(grid.threads));
   memcpy(grid.threadgroup, threadgroup, sizeof(grid.threadgroup));
   if (!airlift_grid_check(&grid, sim->function.program, &error))
      fail_with(sim->job, &error);

   while (airlift_grid_next(&grid, &dispatch)) {
      if (is_skipped(sim, &grid))
         continue;
      machine_prepare(sim, AIRLIFT_KERNEL, &sim->function.main);
      memcpy(sim->root, &dispatch, offsetof(struct airlift_root, reserved));
      run_dispatch(sim, &grid);
   }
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
