/* Mesa reads its debugging options from the environment, and some change what it emits.
 * The linker sends those reads here, so the host's environment is neither used nor
 * edited.
 */

#define NO_OPTIONS(function)                                             \
   const char *no_##function(const char *) __asm__("__wrap_" #function); \
   const char *no_##function(const char *)                               \
   {                                                                     \
      return nullptr;                                                    \
   }

NO_OPTIONS(os_get_option)
NO_OPTIONS(os_get_option_cached)
NO_OPTIONS(os_get_option_dup)
NO_OPTIONS(os_get_option_secure)
