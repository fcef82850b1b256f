#include "trace.h"

#include "private.h"

#define MAX_STEPS (1u << 16)

/* Later turns of a loop matter only for how it ends. */
#define FIRST_TURNS 2

struct follower {
   unsigned thread;
   uint32_t *steps; /* for each register; step 0 stands for a value that is not traced */
   uint8_t *turns;  /* for each site */
};

struct recorder {
   struct util_dynarray steps;
   struct follower followers[2];
   sources_t sources;
};

/* One operation of one followed thread. */
struct view {
   struct recorder *recorder;
   struct follower *follower;
   struct warp *warp;
   unsigned lane;
   const struct op *op;
   unsigned site;
   bool is_repeat;
};

unsigned
oracle_site_count(const struct oracle *o)
{
   return util_dynarray_num_elements(&o->ops, struct op);
}

static struct trace_step *
step_at(const struct recorder *r, uint32_t index)
{
   return util_dynarray_element(&r->steps, struct trace_step, index);
}

static uint32_t
add_step(struct recorder *r, struct trace_step step)
{
   unsigned count = util_dynarray_num_elements(&r->steps, struct trace_step);
   if (count == MAX_STEPS || step.cell.unknown)
      return 0;
   step.high = UINT64_MAX;
   util_dynarray_append(&r->steps, step);
   return count;
}

void
oracle_begin_trace(struct oracle *o, const unsigned threads[2], sources_t sources)
{
   struct recorder *r = o->recorder = rzalloc(o, struct recorder);
   r->sources = sources;
   util_dynarray_init(&r->steps, r);
   add_step(r, (struct trace_step){TRACE_CONSTANT});

   for (unsigned i = 0; i < ARRAY_SIZE(r->followers); i++) {
      r->followers[i] = (struct follower){
         i && threads[i] == threads[0] ? ORACLE_MAX_THREADS : threads[i],
         rzalloc_array(r, uint32_t, util_dynarray_num_elements(&o->regs, struct reg)),
         rzalloc_array(r, uint8_t, oracle_site_count(o)),
      };
   }
}

static bool
is_active(const struct follower *follower, const struct warp *w, uint32_t lanes)
{
   return follower->thread / ORACLE_LANES == w->index &&
          lanes >> follower->thread % ORACLE_LANES & 1;
}

static struct cell
value_in(const struct view *v, uint32_t reg)
{
   return *reg_cell(&v->warp->regs[reg], v->lane);
}

/* nullptr if the value is not traced. */
static struct trace_step *
use(const struct view *v, uint32_t reg)
{
   if (!v->follower->steps[reg])
      return nullptr;
   struct trace_step *step = step_at(v->recorder, v->follower->steps[reg]);
   step->is_used = true;
   return step;
}

static void
fix_bits(struct trace_step *step, uint64_t mask)
{
   if (step) {
      step->fixed_mask |= mask;
      step->fixed_bits = step->cell.bits & step->fixed_mask;
   }
}

static void
use_address(const struct view *v, uint32_t reg, unsigned alignment)
{
   const struct region *region = region_at(v->warp->oracle, value_in(v, reg).bits);
   struct trace_step *step = region && !v->is_repeat ? use(v, reg) : nullptr;
   if (step) {
      /* Other threads and turns go further. */
      step->low = region->base;
      step->high = MAX2(region->base + region->limit / 2, step->cell.bits);
      fix_bits(step, alignment - 1);
   }
}

static void
note_input(const struct view *v, uint32_t reg, struct trace_step step, struct leaf type)
{
   step.kind = TRACE_INPUT;
   step.cell = value_in(v, reg);
   step.bits = type.bits;
   step.sources = v->warp->regs[reg].sources;

   bool is_plain = step.argument || util_bitcount64(step.sources) == 1;
   step.sources &= v->recorder->sources;
   v->follower->steps[reg] = is_plain && step.sources && !type.format && !type.pointer
                                ? add_step(v->recorder, step)
                                : 0;
}

static enum trace_kind
kind_of(const struct op *op)
{
   static const enum trace_kind kinds[] = {
      [LLVMAdd] = TRACE_SUM,       [LLVMSub] = TRACE_SUM,
      [LLVMMul] = TRACE_PRODUCT,   [LLVMUDiv] = TRACE_DIVISION,
      [LLVMSDiv] = TRACE_DIVISION, [LLVMURem] = TRACE_DIVISION,
      [LLVMSRem] = TRACE_DIVISION, [LLVMICmp] = TRACE_COMPARISON,
   };
   LLVMOpcode opcode = LLVMGetInstructionOpcode(op->instruction);
   return (opcode < ARRAY_SIZE(kinds) ? kinds[opcode] : 0) ?: TRACE_OTHER;
}

static void
note_lanes(const struct view *v)
{
   const struct op *op = v->op;
   uint32_t *steps = v->follower->steps;
   sources_t sources = 0;

   for (unsigned i = 0; i < op->in_count; i++)
      sources |= step_at(v->recorder, steps[op->in[i]])->sources;
   steps[op->out] = 0;
   if (!sources)
      return;

   if (op->type.format || op->from.format || op->in_count > TRACE_MAX_OPERANDS) {
      /* A choice among floats must stay, or the data could all be masked. */
      for (unsigned i = 0; i < op->in_count && !v->is_repeat; i++)
         fix_bits(use(v, op->in[i]), op->lane == select_cell ? UINT64_MAX : 0);
      return;
   }

   struct trace_step step = {
      kind_of(op),     value_in(v, op->out),     sources, op->from.bits, .op = op,
      .site = v->site, .is_repeat = v->is_repeat};
   for (unsigned i = 0; i < op->in_count; i++) {
      struct trace_step constant = {TRACE_CONSTANT, value_in(v, op->in[i])};
      step.operands[i] = steps[op->in[i]] ?: add_step(v->recorder, constant);
   }
   steps[op->out] = add_step(v->recorder, step);
}

static void
note_copies(const struct view *v, const struct copy *copies, unsigned count)
{
   for (unsigned i = 0; i < count; i++)
      v->follower->steps[copies[i].to] = v->follower->steps[copies[i].from];
}

static void
note_branch(const struct view *v)
{
   const struct choice *choice = v->op->data, *last = choice + v->op->immediate - 1;
   if (choice < last)
      fix_bits(use(v, v->op->out), UINT64_MAX);
   while (choice < last && choice->value != value_in(v, v->op->out).bits)
      choice++;
   note_copies(v, choice->copies, choice->copy_count);
}

/* What a texture or another lane is asked for must stay as it is. */
static void
note_operands(const struct view *v)
{
   const struct op *op = v->op;
   bool is_load = LLVMIsALoadInst(op->instruction),
        is_store = LLVMIsAStoreInst(op->instruction);

   for (unsigned i = 0; i < op->operand_count; i++) {
      const struct operand *operand = op->operands[i];
      for (unsigned j = 0; j < operand->layout->count; j++) {
         if (operand->layout->leaves[j].pointer)
            use_address(v, operand->regs[j], is_load || is_store ? op->immediate : 16);
         else if (!v->is_repeat)
            fix_bits(use(v, operand->regs[j]), is_store ? 0 : UINT64_MAX);
      }
   }
   for (unsigned i = 0; is_load && i < op->result->layout->count; i++) {
      note_input(v, op->result->regs[i], (struct trace_step){0},
                 op->result->layout->leaves[i]);
   }
}

#define foreach_follower(v, w, lanes)                                                 \
   for (struct view v = {(w)->oracle->recorder, (w)->oracle->recorder->followers, w}; \
        v.follower < v.recorder->followers + 2; v.follower++)                         \
      if (v.lane = v.follower->thread % ORACLE_LANES, is_active(v.follower, w, lanes))

void
trace_argument(struct warp *w, uint32_t reg, const struct oracle_argument *argument)
{
   foreach_follower (v, w, w->active) {
      struct trace_step step = {.argument = argument->variable,
                                .component = argument->component};
      note_input(&v, reg, step, argument->type);
   }
}

void
trace_operation(struct warp *w, const struct op *op)
{
   uint32_t active = w->active;

   /* A branch's copies may replace its condition. */
   if (op->run != run_branch)
      op->run(w, op);

   foreach_follower (v, w, active) {
      v.op = op;
      v.site = op - (const struct op *)w->oracle->ops.data;
      v.is_repeat = v.follower->turns[v.site] == FIRST_TURNS;
      v.follower->turns[v.site] += !v.is_repeat;

      if (op->run == run_lanes)
         note_lanes(&v);
      else if (op->run == run_copy)
         note_copies(&v, op->data, op->immediate);
      else if (op->run == run_branch)
         note_branch(&v);
      else if (op->row)
         note_operands(&v);
   }

   if (op->run == run_branch)
      op->run(w, op);
}

struct trace
oracle_end_trace(struct oracle *o, void *context)
{
   struct recorder *r = o->recorder;
   unsigned count = util_dynarray_num_elements(&r->steps, struct trace_step);
   struct trace_step *steps = r->steps.data;

   /* A vertex or fragment has one warp. */
   const struct operand *result = o->main->result;
   foreach_follower (v, o->warps, o->warps->present) {
      for (unsigned i = 0; i < result->layout->count; i++)
         use(&v, result->regs[i]);
   }

   steps[0].is_used = true;
   for (unsigned i = count; i-- > 0;) {
      for (unsigned j = 0; steps[i].is_used && j < TRACE_MAX_OPERANDS; j++)
         steps[steps[i].operands[j]].is_used = true;
   }

   struct trace trace = {ralloc_array(context, struct trace_step, count)};
   uint32_t *moved_to = ralloc_array(r, uint32_t, count);
   for (unsigned i = 0; i < count; i++) {
      if (!steps[i].is_used)
         continue;
      moved_to[i] = trace.count;
      for (unsigned j = 0; j < TRACE_MAX_OPERANDS; j++)
         steps[i].operands[j] = moved_to[steps[i].operands[j]];
      trace.steps[trace.count++] = steps[i];
   }

   ralloc_free(r);
   o->recorder = nullptr;
   return trace;
}

const struct trace_step *
trace_replay(struct trace trace, sources_t changed)
{
   foreach_trace_step (step, trace) {
      if (!(step->sources & changed))
         continue;
      if (step->op) {
         const struct cell *x[] = {
            &trace.steps[step->operands[0]].cell, &trace.steps[step->operands[1]].cell,
            &trace.steps[step->operands[2]].cell, &trace.steps[0].cell};
         step->cell = step->op->lane(step->op, x);
      }
      uint64_t bits = step->cell.bits;
      if (step->cell.unknown || bits < step->low || bits > step->high ||
          (bits & step->fixed_mask) != step->fixed_bits)
         return step;
   }
   return nullptr;
}
