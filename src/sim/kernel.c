/* Dispatching a kernel. */
#include "machine.h"

constexpr unsigned MAX_GROUPS = AIRLIFT_GROUP_LIMIT - 1;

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

/* What one hardware dispatch covers along an axis. */
struct part {
   unsigned first, count; /* threadgroups */
   unsigned size;         /* of each */
};

/* The part that holds a threadgroup: a run of whole ones, or the partial last one. */
static struct part
part_at(unsigned group, unsigned threads, unsigned size)
{
   unsigned whole = threads / size, first = group - group % MAX_GROUPS;

   if (group < whole)
      return (struct part){first, MIN2(whole - first, MAX_GROUPS), size};
   return (struct part){whole, group == whole && threads % size, threads % size};
}

static void
dispatch_parts(struct sim *sim, const unsigned threads[3], const unsigned threadgroup[3],
               const struct part parts[3])
{
   unsigned size[3], skipped[3], at[3];

   machine_prepare(sim, SIM_KERNEL, &sim->function.main);

   struct airlift_root *root = sim->root;
   for (unsigned axis = 0; axis < 3; axis++) {
      unsigned whole = threads[axis] / threadgroup[axis], first = parts[axis].first;

      size[axis] = parts[axis].size;
      skipped[axis] = MAX2(sim->options.first_group[axis], first) - first;
      root->threads_per_grid[axis] = threads[axis];
      root->threadgroups_per_grid[axis] =
         whole + (threads[axis] % threadgroup[axis] != 0);
      root->dispatch_threads_per_threadgroup[axis] = threadgroup[axis];
      root->threads_per_threadgroup[axis] = size[axis];
      root->first_threadgroup[axis] = first;
      root->first_thread[axis] = first * threadgroup[axis];
   }

   for (at[2] = skipped[2]; at[2] < parts[2].count; at[2]++) {
      for (at[1] = skipped[1]; at[1] < parts[1].count; at[1]++) {
         for (at[0] = skipped[0]; at[0] < parts[0].count; at[0]++)
            run_threadgroup(sim, at, size);
      }
   }
}

/* Makes a hardware dispatch for each choice of parts along the first `axes` axes. */
static void
split_grid(struct sim *sim, const unsigned threads[3], const unsigned threadgroup[3],
           struct part parts[3], unsigned axes)
{
   if (axes == 0) {
      dispatch_parts(sim, threads, threadgroup, parts);
      return;
   }

   unsigned axis = axes - 1;
   struct part *part = &parts[axis];
   for (unsigned group = sim->options.first_group[axis];
        (*part = part_at(group, threads[axis], threadgroup[axis])).count;
        group = part->first + part->count)
      split_grid(sim, threads, threadgroup, parts, axis);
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
      fail_if(!function->splittable && threads[axis] / fixed[axis] > MAX_GROUPS, sim->job,
              FAIL_USAGE,
              "%s has at most %u threadgroups along an axis; compile it again for more",
              function->name, MAX_GROUPS);
   }
}

void
sim_dispatch_threads(struct sim *sim, const unsigned threads[3],
                     const unsigned threadgroup[3])
{
   check_dispatch(sim, threads, threadgroup);
   split_grid(sim, threads, threadgroup, (struct part[3]){}, 3);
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
