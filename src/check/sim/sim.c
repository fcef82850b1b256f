/* Loading, checking and coverage. */
#include "machine.h"

void
sim_fail_at(const struct sim *sim, enum failure failure, const struct code *code,
            const struct op *op, const char *reason)
{
   fail(sim->job, failure, "%sinstruction %td (`%s`) %s",
        code == &sim->function.binning.code ? "binning " : "", op - code->ops, op->text,
        reason);
}

static struct sim *
load(struct job *job, const struct airlift_program *program, bool undefined_reads)
{
   struct sim *sim = rzalloc(job, struct sim);
   struct code *codes[] = {&sim->function.main.code, &sim->function.binning.code};

   sim->job = job;
   function_load(job, sim, program, &sim->function);

   for (unsigned i = 0; i < ARRAY_SIZE(codes) && codes[i]->bytes.size; i++) {
      code_decode(job, sim, codes[i]);
      code_check(sim, codes[i], undefined_reads);
   }
   return sim;
}

/* A missing wait is found here, on any path, and is a fault once that instruction runs.
 */
struct sim *
sim_load(struct job *job, const struct airlift_program *program)
{
   struct sim *sim = load(job, program, false);
   sim_reset(sim, (struct sim_options){0});
   return sim;
}

static void
refuse_faults(const struct sim *sim, struct code *code)
{
   code_check_errata(&sim->function, code);
   for (const struct op *op = code->ops; op < code->ops + code->count; op++) {
      if (op->fault)
         sim_fail_at(sim, FAIL_VALIDATOR, code, op, op->fault);
   }
}

void
sim_check_binary(struct job *job, const struct airlift_program *program)
{
   struct sim *sim = load(job, program, true);

   refuse_faults(sim, &sim->function.main.code);
   if (sim->function.stage == AIRLIFT_VERTEX)
      refuse_faults(sim, &sim->function.binning.code);
   ralloc_free(sim);
}

enum airlift_stage
sim_stage(const struct sim *sim)
{
   return sim->function.stage;
}

struct wave *
machine_wave(struct sim *sim, unsigned index, lanes_t lanes)
{
   if (!sim->waves[index]) {
      size_t private_bytes = MAX2(sim->function.main.code.private_bytes,
                                  sim->function.binning.code.private_bytes);

      sim->waves[index] = rzalloc(sim, struct wave);
      sim->waves[index]->private_memory = ralloc_size(sim, private_bytes * MAX_LANES);
   }

   wave_start(sim->waves[index], sim, &sim->program->code, lanes);
   return sim->waves[index];
}

struct sim_statistics
sim_statistics(const struct sim *sim)
{
   const struct code *codes[] = {&sim->function.main.code, &sim->function.binning.code};
   struct sim_statistics statistics = {.lane_steps = sim->lane_steps};

   for (unsigned i = 0; i < ARRAY_SIZE(codes); i++) {
      statistics.instructions += codes[i]->count;
      for (unsigned op = 0; op < codes[i]->count; op++)
         statistics.executed += codes[i]->executed[op];
   }
   return statistics;
}

bool
sim_executed(const struct sim *sim, unsigned index)
{
   const struct code *codes[] = {&sim->function.main.code, &sim->function.binning.code};

   for (unsigned i = 0; i < ARRAY_SIZE(codes) && codes[i]->count; i++) {
      size_t op = index - (codes[i]->bytes.data - sim->function.program->binary.data) /
                             sizeof(uint64_t);
      if (op < codes[i]->count)
         return codes[i]->executed[op];
   }
   return false;
}
