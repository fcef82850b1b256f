/* --verify. Mesa's validators abort when they find a fault. */

#include <signal.h>

#include "backend.h"

/* Our patch builds it under this name where nir.h has a stub. */
#ifdef NDEBUG
void nir_validate_shader_ndebug(nir_shader *nir, const char *when);
#define nir_validate_shader nir_validate_shader_ndebug
#endif

/* A global, because a signal handler reads it. */
static volatile sig_atomic_t is_validating;

bool
compile_is_validating(void)
{
   return is_validating;
}

void
backend_set_validating(bool validating)
{
   is_validating = validating;
}

void
backend_validate(const struct backend *backend, nir_shader *nir, const char *when)
{
   if (backend->shader->options->verify)
      nir_validate_shader(nir, when);
}
