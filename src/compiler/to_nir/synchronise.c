/* Barriers and fences. */

#include "translation.h"

enum memory_flags {
   FLAG_DEVICE = 1,
   FLAG_THREADGROUP = 2,
   FLAG_TEXTURE = 4,
};

/* ir3 only flushes its caches for device memory when the modes name SSBOs. */
#define DEVICE_MODES (nir_var_mem_global | nir_var_mem_ssbo)

static nir_variable_mode
memory_modes(struct frontend *fe, const struct call *call)
{
   /* Flags that are only known at run time may be any. */
   uint64_t flags = LLVMIsAConstantInt(call_operand(call, 0))
                       ? fe_constant_operand(fe, call, 0)
                       : FLAG_DEVICE | FLAG_THREADGROUP | FLAG_TEXTURE;
   if (flags & ~(FLAG_DEVICE | FLAG_THREADGROUP | FLAG_TEXTURE))
      fe_fail(fe, FAIL_OPERAND, "%s has the memory flags %" PRIu64, call->name, flags);

   /* Apple's GPUs keep threadgroup memory in order whatever the flags, and real kernels
    * count on it.
    */
   return (flags & FLAG_DEVICE ? DEVICE_MODES : 0) |
          (flags & FLAG_TEXTURE ? nir_var_image : 0) |
          (fe->shader->stage->has_threadgroups ? nir_var_mem_shared : 0);
}

static void
barrier(struct frontend *fe, mesa_scope execution, mesa_scope memory,
        nir_variable_mode modes)
{
   nir_barrier(&fe->b, .execution_scope = execution, .memory_scope = memory,
               .memory_semantics = NIR_MEMORY_ACQ_REL, .memory_modes = modes);
}

/* Orders the accesses of a SIMD group's threads, which run in lockstep. */
void
fe_simd_fence(struct frontend *fe)
{
   fe->shader->uses_simd_groups = true;
   barrier(fe, SCOPE_SUBGROUP, SCOPE_WORKGROUP, DEVICE_MODES | nir_var_mem_shared);
}

static struct value *
threadgroup_barrier(struct frontend *fe, const struct call *call)
{
   if (!fe->shader->stage->has_threadgroups)
      fe_fail(fe, FAIL_INTRINSIC, "only a kernel may call %s", call->name);

   barrier(fe, SCOPE_WORKGROUP, SCOPE_WORKGROUP, memory_modes(fe, call));
   return nullptr;
}

static struct value *
simdgroup_barrier(struct frontend *fe, const struct call *call)
{
   fe->shader->uses_simd_groups = true;
   barrier(fe, SCOPE_SUBGROUP, SCOPE_WORKGROUP, memory_modes(fe, call));
   return nullptr;
}

/* The strongest fence serves for every order and scope. */
static struct value *
atomic_fence(struct frontend *fe, const struct call *call)
{
   barrier(fe, SCOPE_NONE, SCOPE_DEVICE, memory_modes(fe, call));
   return nullptr;
}

void
fe_device_fence(struct frontend *fe)
{
   barrier(fe, SCOPE_NONE, SCOPE_DEVICE, DEVICE_MODES | nir_var_mem_shared);
}

/* A load sees what another threadgroup wrote only after this. */
void
fe_invalidate_cache(struct frontend *fe)
{
   nir_barrier(&fe->b, .memory_scope = SCOPE_DEVICE,
               .memory_semantics = NIR_MEMORY_ACQUIRE, .memory_modes = DEVICE_MODES);
}

const struct intrinsic fe_synchronise_intrinsics[] = {
   {"air.wg.barrier", "void i32 i32", .emit = threadgroup_barrier,
    .crosses_threads = true},
   {"air.simdgroup.barrier", "void i32 i32", .emit = simdgroup_barrier,
    .crosses_threads = true},
   {"air.atomic.fence", "void i32 i32 i32", .emit = atomic_fence,
    .crosses_threads = true},
   {0},
};
