/* Compiles every function of some libraries with libairlift, on many threads.
 *
 *    threads THREADS ROUNDS CACHE FILE...
 *
 * Prints "FILE\tNAME\tRESULT" for the first round, where the constant `gain` is 3. Later
 * rounds give it other values, and each prints "heap\tBYTES". CACHE may be empty.
 */
#include <malloc.h>
#include <pthread.h>
#include <stdatomic.h>

#include "airlift/compiler.h"
#include "support.h"

static struct task {
   const char *path, *name;
   struct airlift_library *library;
} *tasks;
static size_t task_count;
static atomic_size_t next_task;
static struct airlift_compiler *compiler;
static uint32_t gain = 3;

static void *
work(void *)
{
   for (size_t i; (i = next_task++) < task_count;) {
      struct airlift_error error;
      struct airlift_request request = {
         tasks[i].name, &(struct airlift_value){"gain", 0, &gain, sizeof(gain)}, 1};
      const struct airlift_program *program =
         airlift_compile(compiler, tasks[i].library, &request, &error);

      char result[1100];
      spell_result(result, program, &error);
      if (gain == 3)
         printf("%s\t%s\t%s\n", tasks[i].path, tasks[i].name, result);
      airlift_program_free(program);
   }
   return nullptr;
}

static void
add_tasks(const char *path)
{
   size_t size;
   void *contents = read_whole(path, &size);
   struct airlift_error error;
   struct airlift_library *library = airlift_library_open(contents, size, &error);
   free(contents);
   if (!library) {
      printf("%s\t\t%s: %s\n", path, error.code, error.message);
      return;
   }

   const struct airlift_function *function;
   for (size_t i = 0; (function = airlift_library_function(library, i)); i++) {
      struct task *more = realloc(tasks, (task_count + 1) * sizeof(*tasks));
      if (!more)
         exit(1);
      tasks = more;
      tasks[task_count++] = (struct task){path, function->name, library};
   }
}

int
main(int argc, char **argv)
{
   pthread_t threads[64];
   size_t count = argc > 4 ? strtoul(argv[1], nullptr, 10) : 0;
   if (count == 0 || count > 64)
      return 2;

   compiler = airlift_compiler_create(&(struct airlift_setup){.cache = argv[3]}, nullptr);
   for (int i = 4; i < argc; i++)
      add_tasks(argv[i]);

   for (size_t rounds = strtoul(argv[2], nullptr, 10); rounds > 0; rounds--, gain++) {
      next_task = 0;
      for (size_t i = 0; i < count; i++)
         pthread_create(&threads[i], nullptr, work, nullptr);
      for (size_t i = 0; i < count; i++)
         pthread_join(threads[i], nullptr);

      struct mallinfo2 heap = mallinfo2();
      printf("heap\t%zu\n", heap.uordblks + heap.hblkhd);
   }
   airlift_compiler_destroy(compiler);
}
