/* Grids, and the built-in arguments of kernels. */
#include "airlift/abi.h"

#include "maker.h"

/* In order of size. A zero stands for as many as are allowed. */
static const unsigned threadgroups[THREADGROUP_CHOICES][3] = {
   {1, 1, 1},   {4, 1, 1},   {7, 3, 1},  {32, 1, 1}, {4, 4, 2},   {32, 1, 1}, {40, 1, 1},
   {64, 1, 1},  {32, 2, 1},  {8, 8, 1},  {32, 1, 2}, {128, 1, 1}, {32, 4, 1}, {32, 2, 2},
   {256, 1, 1}, {16, 16, 1}, {32, 8, 1}, {32, 0, 1}, {0, 1, 1},
};

/* In halves of a threadgroup, so that an odd number ends in a partial one. */
static const unsigned grids[][3] = {
   [GRID_SINGLE] = {2, 2, 2},
   [GRID_PARTIAL] = {3, 2, 2},
   [GRID_RAGGED] = {3, 3, 3},
   [GRID_TWO_IN_X] = {4, 2, 2},
   [GRID_TWO_IN_Y] = {2, 4, 2},
   [GRID_TWO_IN_Z] = {2, 2, 4},
   [GRID_TWO_IN_ALL] = {4, 4, 4},
   {6, 2, 2},
   {2, 3, 2},
   {2, 2, 3},
   {2, 2, 2},
   {2, 2, 2},
   {2, 2, 2},
};

static unsigned
volume(const unsigned size[3])
{
   return size[0] * size[1] * size[2];
}

/* Metal needs a grid to have no more axes than the function's positions have. */
static unsigned
axis_count(const struct air_entry *entry)
{
   unsigned axes = 1;
   for (unsigned i = 0; i < entry->argument_count; i++) {
      const struct air_variable *argument = &entry->arguments[i];
      if (argument->kind >= AIR_THREAD_POSITION_IN_GRID &&
          LLVMGetTypeKind(argument->type) == LLVMVectorTypeKind)
         axes = MAX2(axes, LLVMGetVectorSize(argument->type));
   }
   return MIN2(axes, 3);
}

/* A grid must fit the types of the function's positions too. */
static unsigned
longest_axis(const struct air_entry *entry)
{
   for (unsigned i = 0; i < entry->argument_count; i++) {
      const struct air_variable *argument = &entry->arguments[i];
      bool spans_grid = argument->kind == AIR_THREAD_POSITION_IN_GRID ||
                        argument->kind == AIR_THREADS_PER_GRID ||
                        argument->kind == AIR_THREADGROUP_POSITION_IN_GRID ||
                        argument->kind == AIR_THREADGROUPS_PER_GRID;
      if (spans_grid && argument->numeric.scalar_bytes == 2)
         return UINT16_MAX;
   }
   return INT32_MAX;
}

static void
make_threadgroup(struct maker *m, unsigned axes, unsigned size[3])
{
   const struct subject *s = m->subject;
   if (s->program->options.threadgroup[0]) {
      memcpy(size, s->program->options.threadgroup,
             sizeof(s->program->options.threadgroup));
      return;
   }

   /* A kernel that declares a small maximum mostly means exactly that. */
   bool is_declared = s->entry->max_threadgroup_size && s->max_threads <= 256;
   int first =
      is_declared && m->recipe->seed % 8 ? THREADGROUP_LARGEST : m->recipe->threadgroup;
   unsigned choice =
      (unsigned)recipe_knob(m->recipe, KEY_SHAPE, KNOB_THREADGROUP, THREADGROUP_CHOICES,
                            first, &m->threadgroup_sources);

   unsigned room = s->max_threads;
   for (unsigned axis = 0; axis < 3; axis++) {
      unsigned length = MIN2(threadgroups[choice][axis] ?: room, room);
      room /= length;
      size[axis] = 1;
      size[MIN2(axis, axes - 1)] *= length;
   }
}

bool
run_kernel(struct maker *m)
{
   struct trial *trial = m->trial;
   unsigned axes = axis_count(m->subject->entry), groups[3];
   unsigned *first = trial->options.first_group;
   make_threadgroup(m, axes, trial->threadgroup);

   unsigned choice = (unsigned)recipe_knob(
      m->recipe, KEY_SHAPE, KNOB_GRID, ARRAY_SIZE(grids),
      volume(trial->threadgroup) > 64 ? GRID_SINGLE : -1, &m->grid_sources);
   for (unsigned axis = 0; axis < 3; axis++) {
      unsigned halves = axis < axes ? grids[choice][axis] : 2,
               size = trial->threadgroup[axis];
      bool is_partial = halves % 2 && !m->subject->program->options.threadgroup[0];
      unsigned threads = halves / 2 * size + (is_partial ? size * 5 / 8 : 0);
      groups[axis] = DIV_ROUND_UP(threads, size);

      /* Only the far corner of a large grid is run. */
      m->axis_sources[axis] = m->grid_sources;
      if (axis < axes) {
         double origin = recipe_knob(m->recipe, mix(KEY_SHAPE, axis), KNOB_ORIGIN, 0, 0,
                                     &m->axis_sources[axis]);
         unsigned end = longest_axis(m->subject->entry) / size;
         first[axis] = MIN2((unsigned)origin, end - groups[axis]);
      }
      trial->threads[axis] = first[axis] * size + threads;
   }

   m->groups = volume(groups);
   for (unsigned i = 0; i < m->groups; i++) {
      for (unsigned axis = 0, rest = i; axis < 3; rest /= groups[axis++]) {
         unsigned size = trial->threadgroup[axis];
         m->group[axis] = first[axis] + rest % groups[axis];
         m->group_size[axis] = MIN2(size, trial->threads[axis] - m->group[axis] * size);
      }
      if (!oracle_run_group(m->subject->oracle, volume(m->group_size), 0))
         return false;
   }
   return true;
}

/* Vertex and fragment functions have those of SIMD groups and quads too. */
static unsigned
index_argument(const struct maker *m, enum air_kind kind, unsigned thread)
{
   unsigned threads = volume(m->group_size), dispatched = volume(m->trial->threadgroup);
   const unsigned values[AIR_VERTEX_INPUT] = {
      [AIR_THREAD_INDEX_IN_THREADGROUP] = thread,
      [AIR_THREAD_INDEX_IN_SIMDGROUP] = thread % ORACLE_LANES,
      [AIR_SIMDGROUP_INDEX_IN_THREADGROUP] = thread / ORACLE_LANES,
      [AIR_THREADS_PER_SIMDGROUP] = ORACLE_LANES,
      [AIR_THREAD_EXECUTION_WIDTH] = ORACLE_LANES,
      [AIR_SIMDGROUPS_PER_THREADGROUP] = DIV_ROUND_UP(threads, ORACLE_LANES),
      [AIR_DISPATCH_SIMDGROUPS_PER_THREADGROUP] = DIV_ROUND_UP(dispatched, ORACLE_LANES),
      [AIR_THREAD_INDEX_IN_QUADGROUP] = thread % 4,
      [AIR_QUADGROUP_INDEX_IN_THREADGROUP] = thread / 4,
      [AIR_QUADGROUPS_PER_THREADGROUP] = DIV_ROUND_UP(threads, 4),
      [AIR_DISPATCH_QUADGROUPS_PER_THREADGROUP] = DIV_ROUND_UP(dispatched, 4),
   };
   return values[kind];
}

struct cell
kernel_argument(struct maker *m, const struct oracle_argument *argument,
                sources_t *sources)
{
   enum air_kind kind = argument->variable->kind;
   if (kind >= AIR_THREAD_INDEX_IN_SIMDGROUP || kind == AIR_THREAD_INDEX_IN_THREADGROUP) {
      *sources |= m->threadgroup_sources;
      return (struct cell){index_argument(m, kind, argument->thread)};
   }

   unsigned axis = argument->component % 3, local = argument->thread;
   for (unsigned i = 0; i < axis; i++)
      local /= m->group_size[i];
   local %= m->group_size[axis];

   unsigned size = m->trial->threadgroup[axis], threads = m->trial->threads[axis];
   sources_t within = m->threadgroup_sources, across = m->axis_sources[axis];
   const struct {
      unsigned value;
      sources_t sources;
   } values[] = {
      [AIR_THREAD_POSITION_IN_GRID] = {m->group[axis] * size + local, within | across},
      [AIR_THREAD_POSITION_IN_THREADGROUP] = {local, within},
      [AIR_THREADGROUP_POSITION_IN_GRID] = {m->group[axis], across},
      [AIR_THREADS_PER_GRID] = {threads, within | across},
      [AIR_THREADS_PER_THREADGROUP] = {m->group_size[axis], within},
      [AIR_DISPATCH_THREADS_PER_THREADGROUP] = {size, within},
      [AIR_THREADGROUPS_PER_GRID] = {DIV_ROUND_UP(threads, size), across},
   };
   *sources |= values[kind].sources;
   return (struct cell){values[kind].value};
}
