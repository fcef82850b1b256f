/* Runs warps: registers, control flow and barriers. */
#include "util/hash_table.h"

#include "number.h"

const char *
oracle_fault_text(enum oracle_fault fault)
{
   static const char *const texts[ORACLE_FAULT_COUNT] = {
      [ORACLE_OK] = "ran",
      [ORACLE_OUT_OF_BOUNDS] = "accesses memory out of bounds",
      [ORACLE_MISALIGNED] = "accesses misaligned memory",
      [ORACLE_READ_ONLY] = "writes to read-only memory",
      [ORACLE_RACE] = "has a data race",
      [ORACLE_ATOMIC_ORDER] = "depends on the order of atomics",
      [ORACLE_UNDEFINED] = "has a branch or address that is undefined",
      [ORACLE_INEXACT] = "has a branch or address that depends on an inexact float",
      [ORACLE_DIVERGENT] =
         "reaches a barrier or collective operation with some threads only",
      [ORACLE_ASSUMPTION] = "assumes something false",
      [ORACLE_NO_END] = "does not end within the step limit",
      [ORACLE_UNSUPPORTED] = "uses an operation that the oracle lacks",
   };
   return texts[fault];
}

void
fault(struct warp *w, const struct op *op, enum oracle_fault fault, sources_t sources)
{
   struct oracle *o = w->oracle;
   o->status.fault = fault == ORACLE_UNDEFINED &&
                           (sources & (SOURCE_FLOAT | SOURCE_MISSING)) == SOURCE_FLOAT
                        ? ORACLE_INEXACT
                        : fault;
   o->status.fault_sources = sources;
   o->status.fault_instruction = op->instruction;
   longjmp(o->unwind, 1);
}

void
spend(struct warp *w, const struct op *op, uint64_t steps, sources_t sources)
{
   struct oracle *o = w->oracle;
   if (steps > o->step_limit || (o->status.steps += steps) > o->step_limit)
      fault(w, op, ORACLE_NO_END,
            o->status.roles.loops | (steps > o->step_limit / 64 ? sources : 0));
}

void *
pool_take(struct oracle *o, struct pool *pool, size_t size)
{
   if (pool->used == util_dynarray_num_elements(&pool->blocks, void *))
      util_dynarray_append(&pool->blocks, ralloc_size(o, size));
   return *util_dynarray_element(&pool->blocks, void *, pool->used++);
}

/* Registers */

static struct cell *
own_lanes(struct warp *w, struct reg *reg)
{
   if (unlikely(!reg->lanes)) {
      reg->lanes =
         pool_take(w->oracle, &w->oracle->lanes, ORACLE_LANES * sizeof(struct cell));
   }
   return reg->lanes;
}

static void
set_sources(const struct warp *w, struct reg *reg, sources_t sources)
{
   reg->sources = sources | (w->active == w->present ? 0 : reg->sources);
}

void
write_uniform(struct warp *w, uint32_t number, struct cell cell, sources_t sources)
{
   struct reg *reg = &w->regs[number];
   uint32_t others = reg->sharing & w->present & ~w->active;

   /* A lane never reads a register that it has not written. */
   if (others && reg->written) {
      struct cell *lanes = own_lanes(w, reg);
      u_foreach_bit (lane, others)
         lanes[lane] = reg->common;
      reg->sharing = 0;
   }
   reg->common = cell;
   reg->sharing |= w->active;
   reg->written = true;
   set_sources(w, reg, sources);
   w->oracle->status.steps += 2;
}

struct cell *
write_lanes(struct warp *w, uint32_t number, sources_t sources)
{
   struct reg *reg = &w->regs[number];
   reg->sharing &= ~w->active;
   set_sources(w, reg, sources);
   w->oracle->status.steps += 2 + util_bitcount(w->active);
   return own_lanes(w, reg);
}

void
write_cells(struct warp *w, uint32_t number, const struct cell *cells, sources_t sources)
{
   const struct cell *first = &cells[first_lane(w)];
   u_foreach_bit (lane, w->active) {
      if (!same_cell(&cells[lane], first)) {
         struct cell *out = write_lanes(w, number, sources);
         u_foreach_bit (each, w->active)
            out[each] = cells[each];
         return;
      }
   }
   write_uniform(w, number, *first, sources);
}

sources_t
operand_sources(const struct warp *w, const struct op *op)
{
   sources_t sources = 0;
   for (unsigned i = 0; i < op->operand_count; i++) {
      for (unsigned j = 0; j < op->operands[i]->layout->count; j++)
         sources |= w->regs[op->operands[i]->regs[j]].sources;
   }
   return sources;
}

uint64_t
certain(struct warp *w, const struct op *op, uint32_t reg, unsigned lane)
{
   const struct cell *cell = reg_cell(&w->regs[reg], lane);
   if (unlikely(cell->unknown))
      fault(w, op, ORACLE_UNDEFINED, w->regs[reg].sources);
   return cell->bits;
}

uint64_t
certain_uniform(struct warp *w, const struct op *op, uint32_t reg)
{
   uint64_t value = certain(w, op, reg, first_lane(w));
   u_foreach_bit (lane, reg_is_uniform(w, &w->regs[reg]) ? 0 : w->active) {
      if (certain(w, op, reg, lane) != value)
         fault(w, op, ORACLE_DIVERGENT, w->regs[reg].sources);
   }
   return value;
}

static bool
may_be_denormal_half(const struct cell *cell)
{
   struct number x = number_of(cell, FORMAT_HALF);
   return fabs(x.value) - x.error < formats[FORMAT_HALF].smallest &&
          (x.value != 0 || x.error > 0);
}

static struct cell
run_lane(struct warp *w, const struct op *op, const struct cell *const *x)
{
   struct cell result = op->lane(op, x);
   bool *saw = &w->oracle->status.saw_denormal_half;

   if (w->oracle->entry->stage == AIR_FRAGMENT && op->sources & SOURCE_FLOAT && !*saw) {
      *saw = op->type.format == FORMAT_HALF && may_be_denormal_half(&result);
      for (unsigned i = 0; op->from.format == FORMAT_HALF && i < op->in_count; i++)
         *saw |= may_be_denormal_half(x[i]);
   }
   return result;
}

void
run_lanes(struct warp *w, const struct op *op)
{
   const struct cell *none = &w->regs[ZERO_REG].common;
   const struct cell *x[MAX_INPUTS];
   const struct reg *varying[MAX_INPUTS];
   unsigned position[MAX_INPUTS], count = 0;
   sources_t sources = op->sources;

   x[0] = x[1] = x[2] = x[3] = none;
   for (unsigned i = 0; i < op->in_count; i++) {
      const struct reg *reg = &w->regs[op->in[i]];
      sources |= reg->sources;
      x[i] = &reg->common;
      if (!reg_is_uniform(w, reg)) {
         varying[count] = reg;
         position[count++] = i;
      }
   }

   if (op->flags & OP_DIVIDES)
      w->oracle->status.roles.divisors |= w->regs[op->in[1]].sources;

   if (count == 0) {
      write_uniform(w, op->out, run_lane(w, op, x), sources);
      return;
   }

   struct cell *out = write_lanes(w, op->out, sources);
   u_foreach_bit (lane, w->active) {
      for (unsigned i = 0; i < count; i++)
         x[position[i]] = reg_cell(varying[i], lane);
      out[lane] = run_lane(w, op, x);
   }
   if (op->sources & SOURCE_FLOAT)
      w->oracle->status.steps += 2 * util_bitcount(w->active);
}

static void
copy_regs(struct warp *w, const struct copy *copies, unsigned count)
{
   for (unsigned i = 0; i < count; i++) {
      const struct reg *from = &w->regs[copies[i].from];
      if (reg_is_uniform(w, from)) {
         write_uniform(w, copies[i].to, from->common, from->sources);
         continue;
      }
      struct cell *to = write_lanes(w, copies[i].to, from->sources);
      u_foreach_bit (lane, w->active)
         to[lane] = *reg_cell(from, lane);
   }
}

void
run_copy(struct warp *w, const struct op *op)
{
   copy_regs(w, op->data, op->immediate);
}

void
run_unsupported(struct warp *w, const struct op *op)
{
   fault(w, op, ORACLE_UNSUPPORTED, 0);
}

/* Control flow */

static const struct block *
block_at(const struct oracle *o, unsigned number)
{
   return util_dynarray_element(&o->blocks, struct block, number);
}

static void
jump(struct warp *w, unsigned number)
{
   const struct oracle *o = w->oracle;
   const struct block *block = block_at(o, number);
   o->status.block_sizes[number] = block->last ? 1 : block[1].first_op - block->first_op;
   w->next = util_dynarray_element(&o->ops, struct op, block->first_op);
}

/* Runs the earliest lanes. All that wait in this function are after `block`. */
static void
resume(struct warp *w, unsigned block)
{
   do
      block++;
   while (!w->waiting[block] && !block_at(w->oracle, block)->last);

   w->active = w->waiting[block];
   w->waiting[block] = 0;
   jump(w, block);
}

static void
note_outcome(struct warp *w, const struct choice *choice, bool taken, bool is_branch)
{
   struct oracle_outcome *outcome = &w->oracle->status.outcomes[choice->outcome];
   outcome->taken |= taken;
   if (likely(outcome->reached))
      return;

   outcome->reached = true;
   outcome->is_branch = is_branch;
   outcome->block = choice->target;
   outcome->hint_count = choice->probe_count;
   for (unsigned i = 0; i < choice->probe_count; i++) {
      const struct probe *probe = &choice->probes[i];
      struct oracle_hint *hint = &outcome->hints[i];
      hint->field = probe->field;
      for (unsigned side = 0; side < 2; side++) {
         const struct reg *reg = &w->regs[probe->regs[side]];
         uint64_t bits = reg_cell(reg, first_lane(w))->bits;
         hint->sources[side] = reg->sources;
         hint->value[side] =
            probe->type.format ? float_decode(bits, probe->type.format)
            : probe->type.bits == 1
               ? (double)bits
               : (double)util_sign_extend(bits & BITFIELD64_MASK(probe->type.bits),
                                          probe->type.bits);
      }
   }
}

/* Those of `lanes` in which the condition has this value. */
static uint32_t
lanes_with(const struct warp *w, const struct op *op, uint32_t lanes, uint64_t value)
{
   const struct reg *reg = &w->regs[op->out];
   if (reg_is_uniform(w, reg))
      return reg->common.bits == value ? lanes : 0;

   uint32_t found = 0;
   u_foreach_bit (lane, lanes)
      found |= (uint32_t)(reg_cell(reg, lane)->bits == value) << lane;
   return found;
}

void
run_select(struct warp *w, const struct op *op)
{
   const struct choice *choices = op->data;
   const struct oracle_outcome *outcomes = &w->oracle->status.outcomes[choices->outcome];
   if (outcomes[0].taken && outcomes[1].taken)
      return;

   uint32_t lanes = lanes_with(w, op, w->active, true);
   note_outcome(w, &choices[0], lanes, false);
   note_outcome(w, &choices[1], lanes != w->active, false);
}

void
run_branch(struct warp *w, const struct op *op)
{
   struct oracle *o = w->oracle;
   const struct choice *choices = op->data;
   unsigned count = op->immediate;
   uint32_t all = w->active, rest = all;

   if (count > 1) {
      const struct reg *condition = &w->regs[op->out];
      u_foreach_bit (lane, reg_is_uniform(w, condition) ? all & -all : all)
         certain(w, op, op->out, lane);
      w->branch_sources = condition->sources;
      o->status.roles.conditions |= condition->sources;
      o->status.roles.loops |= op->flags & OP_ENDS_LOOP ? condition->sources : 0;
   }

   /* The copies of one edge change only the lanes that take it. */
   for (unsigned i = 0; i < count; i++) {
      const struct choice *choice = &choices[i];
      uint32_t lanes = i + 1 < count ? lanes_with(w, op, rest, choice->value) : rest;
      rest &= ~lanes;
      note_outcome(w, choice, lanes, true);
      if (lanes) {
         w->active = lanes;
         copy_regs(w, choice->copies, choice->copy_count);
         w->waiting[choice->target] |= lanes;
         w->active = all;
      }
   }
   o->status.steps += count + 1;
   resume(w, op->block);
}

void
run_repeat(struct warp *w, const struct op *op)
{
   w->oracle->status.roles.loops |= w->branch_sources;
   spend(w, op, 0, 0);
   jump(w, op->immediate);
}

void
run_call(struct warp *w, const struct op *op)
{
   const struct decoded_function *function = op->data;
   if (w->depth == w->oracle->function_count)
      fault(w, op, ORACLE_UNSUPPORTED, 0);
   spend(w, op, 0, 0);
   w->calls[w->depth++] = op;
   jump(w, function->first_block);
}

void
run_return(struct warp *w, const struct op *op)
{
   if (w->depth == 0) {
      w->next = nullptr;
      return;
   }
   const struct op *call = w->calls[--w->depth];
   w->next = call + 1;
   if (!w->active)
      resume(w, call->block);
}

void
run_end_lanes(struct warp *w, const struct op *op)
{
   w->trapped |= w->active;
   resume(w, op->block);
}

static uint32_t
tick(struct warp *w, const struct op *op)
{
   if (w->oracle->clock >= MAX_CLOCK)
      fault(w, op, ORACLE_NO_END, w->branch_sources);
   return ++w->oracle->clock;
}

void
run_simd_barrier(struct warp *w, const struct op *op)
{
   w->synced = tick(w, op);
}

/* Metal wants every thread to come. Real kernels rely on less: a warp has come when any
 * of its lanes has, or when it has ended.
 */
void
run_barrier(struct warp *w, const struct op *op)
{
   w->barrier = op;
   w->next = nullptr;
}

/* Threadgroups */

static void
start_warp(struct warp *w, const struct decoded_function *function, unsigned index,
           unsigned threads)
{
   struct oracle *o = w->oracle;
   if (!w->regs) {
      w->regs = ralloc_size(o, o->regs.size);
      w->waiting = ralloc_array(o, uint32_t, o->blocks.size / sizeof(struct block));
      w->calls = ralloc_array(o, const struct op *, o->function_count);
   }
   memcpy(w->regs, o->regs.data, o->regs.size);
   memset(w->waiting, 0, o->blocks.size / sizeof(struct block) * sizeof(uint32_t));
   o->status.steps += o->regs.size / sizeof(struct reg) / 2;

   w->index = index;
   w->present = w->active = BITFIELD_MASK(MIN2(threads, ORACLE_LANES));
   w->helpers = w->trapped = w->depth = w->synced = 0;
   w->barrier = nullptr;
   jump(w, function->first_block);
}

static void
pass_handles(struct oracle *o, const struct air_variable *variable, struct region *region)
{
   unsigned count =
      variable->count_global ? oracle_global(o, variable->count_global) : variable->count;
   region->limit = MIN2(count, 1024) * sizeof(uint64_t);
   region->contents = reralloc_size(o, region->contents, region->limit);

   for (unsigned i = 0; i < region->limit / sizeof(uint64_t); i++) {
      struct oracle_argument argument = {variable, 0, i, {.bits = 64, .pointer = true}};
      struct cell handle = o->host.argument(o->host.data, &argument, &region->sources);
      memcpy(region->contents + i * sizeof(uint64_t), &handle.bits, sizeof(uint64_t));
   }
}

static void
pass_argument(struct warp *w, const struct air_variable *variable,
              const struct argument *to)
{
   struct oracle *o = w->oracle;
   if (to->handles) {
      pass_handles(o, variable, to->handles);
      write_uniform(w, to->operand->regs[0], known(to->handles->base), 0);
      return;
   }

   if (variable->is_interpolant) {
      write_uniform(w, to->operand->regs[0], known(variable->position), 0);
      return;
   }

   for (unsigned i = 0; i < to->operand->layout->count; i++) {
      struct oracle_argument argument = {variable, 0, i, to->operand->layout->leaves[i],
                                         variable->sampling};
      struct cell cells[ORACLE_LANES];
      sources_t sources = 0;

      u_foreach_bit (lane, w->active) {
         argument.thread = w->index * ORACLE_LANES + lane;
         cells[lane] = o->host.argument(o->host.data, &argument, &sources);
         cells[lane].bits &= BITFIELD64_MASK(argument.type.bits);
      }
      write_cells(w, to->operand->regs[i], cells, sources);
      o->status.steps += ORACLE_LANES;
      if (o->recorder)
         trace_argument(w, to->operand->regs[i], &argument);
   }
}

static void
run_warp(struct warp *w)
{
   while (w->next) {
      const struct op *op = w->next++;
      (unlikely(w->oracle->recorder) ? trace_operation : op->run)(w, op);
   }
}

static void
forget_regions(struct oracle *o, enum air_space space)
{
   util_dynarray_foreach (&o->regions, struct region *, region) {
      if ((*region)->space == space)
         util_dynarray_clear(&(*region)->chapters);
   }
   for (unsigned i = 0; i < o->buffer_count; i++) {
      if (o->buffers[i].space == space)
         util_dynarray_clear(&o->buffers[i].chapters);
   }
}

static void
run_group(struct oracle *o, unsigned threads, uint32_t helpers)
{
   unsigned waiting = 0;
   o->lanes.used = 0;
   o->group_start = o->group_synced = ++o->clock;
   forget_regions(o, AIR_SPACE_THREAD);
   forget_regions(o, AIR_SPACE_THREADGROUP);

   /* A warp that ends without a barrier leaves its storage to the next. */
   for (unsigned first = 0; first < threads; first += ORACLE_LANES) {
      struct warp *w = &o->warps[waiting];
      unsigned lanes_used = o->lanes.used;
      start_warp(w, o->main, first / ORACLE_LANES, threads - first);
      w->helpers = helpers;
      for (unsigned i = 0; i < o->entry->argument_count; i++) {
         if (o->arguments[i].operand)
            pass_argument(w, &o->entry->arguments[i], &o->arguments[i]);
      }
      run_warp(w);
      if (w->barrier)
         waiting++;
      else
         o->lanes.used = lanes_used;
   }

   for (;;) {
      const struct op *barrier = nullptr;
      for (struct warp *w = o->warps; w < o->warps + waiting; w++) {
         if (barrier && w->barrier && w->barrier != barrier)
            fault(w, barrier, ORACLE_DIVERGENT, w->branch_sources);
         barrier = w->barrier ?: barrier;
      }
      if (!barrier)
         return;

      o->group_synced = tick(o->warps, barrier);
      for (struct warp *w = o->warps; w < o->warps + waiting; w++) {
         w->next = w->barrier ? w->barrier + 1 : nullptr;
         w->barrier = nullptr;
         run_warp(w);
      }
   }
}

bool
oracle_run_group(struct oracle *o, unsigned threads, uint32_t helpers)
{
   if (setjmp(o->unwind))
      return false;
   run_group(o, threads, helpers);

   const struct operand *result = o->main->result;
   for (unsigned i = 0; i < result->layout->count; i++)
      o->status.output_sources |= o->warps->regs[result->regs[i]].sources;
   o->status.helpers = o->warps->helpers;
   o->status.trapped = o->warps->trapped;
   return true;
}

bool
oracle_initialise(struct oracle *o)
{
   if (setjmp(o->unwind))
      return false;
   for (unsigned i = 0; i < o->module->initialiser_count; i++) {
      start_warp(o->warps, o->initialisers[i], 0, 1);
      run_warp(o->warps);
   }
   return true;
}

bool
oracle_output(const struct oracle *o, const struct air_variable *output, unsigned lane,
              unsigned component, struct leaf *type, struct cell *cell)
{
   const struct operand *result = o->main->result;
   LLVMTypeRef returned = LLVMGetReturnType(LLVMGlobalGetValueType(o->entry->function));
   uint64_t start =
      LLVMGetTypeKind(returned) == LLVMStructTypeKind
         ? LLVMOffsetOfElement(o->module->layout, returned, output->position)
         : 0;
   uint64_t end = start + LLVMStoreSizeOfType(o->module->layout, output->type);

   for (unsigned i = 0; i < result->layout->count; i++) {
      *type = result->layout->leaves[i];
      if (type->offset >= start && type->offset < end && component-- == 0) {
         *cell = *reg_cell(&o->warps->regs[result->regs[i]], lane);
         return true;
      }
   }
   return false;
}

void
oracle_reset(struct oracle *o, const struct oracle_host *host, uint64_t step_limit)
{
   o->host = *host;
   o->step_limit = step_limit;
   o->status = (struct oracle_status){
      .outcomes = o->status.outcomes,
      .outcome_count = o->status.outcome_count,
      .block_sizes = o->status.block_sizes,
      .block_count = o->status.block_count,
   };
   memset(o->status.block_sizes, 0, o->status.block_count * sizeof(unsigned));
   for (unsigned i = 0; i < o->status.outcome_count; i++)
      o->status.outcomes[i].reached = o->status.outcomes[i].taken = false;
   for (unsigned i = 0; i < MAX_WARPS; i++) {
      o->warps[i].oracle = o;
      o->warps[i].slot = i;
   }

   o->clock = o->group_start = o->group_synced = 0;
   o->lanes.used = 0;
   memory_reset(o);
}

const struct oracle_traits *
oracle_traits(const struct oracle *o)
{
   return &o->traits;
}

const struct oracle_status *
oracle_status(const struct oracle *o)
{
   return &o->status;
}
