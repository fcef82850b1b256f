/* A worker reads task numbers from a socket and answers each. The parent watches the
 * workers' time and memory from outside, and replaces one that dies.
 */
#include "pool.h"

#include <errno.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/lsan_interface.h>
#endif

#include "util/os_time.h"

#include "airlift/file.h"
#include "airlift/text.h"

#define MAX_WORKERS 256
#define MAX_LOG_BYTES 16384
#define TICK_MS 100
#define NO_TASK UINT_MAX
#define EXIT_VALIDATOR 66

struct worker {
   pid_t pid;
   int socket;
   int log; /* its standard output and error, since the start of its task */
   unsigned task;
   unsigned ticks;          /* that the task has taken */
   const char *stopped_for; /* the limit for which we killed it */
};

struct pool {
   struct job *job;
   const struct pool_options *options;
   const struct tasks *tasks;
   unsigned next_task;

   struct worker workers[MAX_WORKERS];
   unsigned running, most;
   struct jobserver jobserver;

   sigset_t old_mask;
   int signals;
   int64_t last_tick;
   const char *exit_log; /* of a worker that failed after its last task */
};

/* What a task came to. The bytes of the reply or of the message follow it. */
struct answer {
   bool succeeded;
   enum failure failure;
   size_t size;
};

struct attempt {
   const struct tasks *tasks;
   unsigned index;
   struct bytes reply;
};

static void
attempt_task(struct job *job, void *data)
{
   struct attempt *attempt = data;
   attempt->reply = attempt->tasks->work(job, attempt->index, attempt->tasks->data);
}

static struct answer
run_task(struct job *job, const struct tasks *tasks, unsigned index, const void **data)
{
   struct attempt attempt = {tasks, index};
   if (!job_try(job, attempt_task, &attempt)) {
      *data = job->message;
      return (struct answer){false, job->failure, strlen(job->message) + 1};
   }
   *data = attempt.reply.data;
   return (struct answer){.succeeded = true, .size = attempt.reply.size};
}

static void
finish_task(struct job *job, const struct tasks *tasks, unsigned index,
            struct answer answer, const void *data)
{
   if (answer.succeeded)
      tasks->finish(job, index, (struct bytes){data, answer.size}, (struct problem){0},
                    tasks->data);
   else
      tasks->finish(job, index, (struct bytes){0}, (struct problem){answer.failure, data},
                    tasks->data);
}

/* LLVM's reader may have damaged the heap on its way to an error. */
static bool
spoils_worker(struct answer answer)
{
   return !answer.succeeded && answer.failure == FAIL_INVALID_MODULE;
}

static void
on_abort(int number)
{
   if (compile_is_validating())
      _exit(EXIT_VALIDATOR);
}

static _Noreturn void
serve(const struct tasks *tasks, int socket)
{
   for (unsigned index; read_fully(socket, &index, sizeof(index));) {
      struct job *job = job_create(NULL);
      const void *data;
      struct answer answer = run_task(job, tasks, index, &data);

      if (!write_fully(socket, &answer, sizeof(answer)) ||
          !write_fully(socket, data, answer.size) || spoils_worker(answer))
         _exit(0);
      ralloc_free(job);
   }
#ifdef __SANITIZE_ADDRESS__
   __lsan_do_leak_check();
#endif
   _exit(0);
}

static void
assign(struct pool *pool, struct worker *worker)
{
   worker->task = pool->next_task++;
   worker->ticks = 0;
   lseek(worker->log, 0, SEEK_SET);
   send(worker->socket, &worker->task, sizeof(worker->task), MSG_NOSIGNAL);
}

static bool
start_worker(struct pool *pool)
{
   int ends[2];
   if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
      return false;

   pid_t parent = getpid();
   int log = memfd_create("log", MFD_CLOEXEC);
   pid_t pid = log < 0 ? -1 : fork();
   if (pid == 0) {
      prctl(PR_SET_PDEATHSIG, SIGKILL);
      if (getppid() != parent)
         _exit(0);

      dup2(log, STDOUT_FILENO);
      dup2(log, STDERR_FILENO);
      setrlimit(RLIMIT_CORE, &(struct rlimit){0});
      signal(SIGABRT, on_abort);
      serve(pool->tasks, ends[1]);
   }

   close(ends[1]);
   if (pid < 0) {
      close(ends[0]);
      close(log);
      return false;
   }

   struct worker *worker = &pool->workers[pool->running++];
   *worker = (struct worker){.pid = pid, .socket = ends[0], .log = log};
   assign(pool, worker);
   return true;
}

static bool
wants_worker(const struct pool *pool)
{
   return pool->next_task < pool->tasks->count && pool->running < pool->most;
}

static void
start_workers(struct pool *pool)
{
   while (wants_worker(pool) && (pool->running == 0 || !pool->jobserver.present ||
                                 jobserver_take(&pool->jobserver))) {
      if (!start_worker(pool)) {
         fail_if(pool->running == 0, pool->job, FAIL_INTERNAL,
                 "cannot start a worker: %s", strerror(errno));
         pool->most = pool->running;
      }
   }
   jobserver_keep(&pool->jobserver, MAX2(pool->running, 1) - 1);
}

/* The end of the log: a validator prints the whole shader first. NULL if it is empty. */
static const char *
read_log(void *context, const struct worker *worker)
{
   off_t end = lseek(worker->log, 0, SEEK_CUR);
   size_t size = MIN2(end, MAX_LOG_BYTES);
   char *log = rzalloc_size(context, size + 1);
   return pread(worker->log, log, size, end - (off_t)size) > 0 ? log : NULL;
}

static struct problem
cause_of_death(struct job *job, const struct worker *worker, int status)
{
   struct problem problem = {FAIL_INTERNAL, worker->stopped_for, read_log(job, worker)};

   if (WIFEXITED(status) && WEXITSTATUS(status) == EXIT_VALIDATOR) {
      problem.failure = FAIL_VALIDATOR;
      problem.message = "one of Mesa's validators found a fault";
   } else if (!problem.message) {
      problem.message =
         WIFSIGNALED(status)
            ? ralloc_asprintf(job, "the worker crashed (SIG%s)",
                              sigabbrev_np(WTERMSIG(status)))
            : ralloc_asprintf(job, "the worker exited with code %d", WEXITSTATUS(status));
   }
   return problem;
}

static void
reap(struct job *job, struct pool *pool, struct worker *worker)
{
   int status = 0;
   waitpid(worker->pid, &status, 0);

   if (worker->task != NO_TASK) {
      pool->tasks->finish(job, worker->task, (struct bytes){0},
                          cause_of_death(job, worker, status), pool->tasks->data);
   } else if (WIFEXITED(status) && WEXITSTATUS(status) != 0) {
      pool->exit_log = read_log(pool->job, worker);
   }

   close(worker->socket);
   close(worker->log);
   *worker = pool->workers[--pool->running];
}

/* The worker gets its next task first, so that it works while we write its files. */
static void
receive(struct pool *pool, struct worker *worker)
{
   struct job *job = job_create(pool->job);
   struct answer answer;
   void *data = read_fully(worker->socket, &answer, sizeof(answer))
                   ? ralloc_size(job, answer.size)
                   : NULL;

   if (data && read_fully(worker->socket, data, answer.size)) {
      unsigned task = worker->task;
      worker->task = NO_TASK;
      if (pool->next_task < pool->tasks->count && !spoils_worker(answer) &&
          !worker->stopped_for)
         assign(pool, worker);
      else
         shutdown(worker->socket, SHUT_WR);
      finish_task(job, pool->tasks, task, answer, data);
   } else {
      kill(worker->pid, SIGKILL);
      reap(job, pool, worker);
   }
   ralloc_free(job);
}

static int64_t
resident_bytes(pid_t pid)
{
   char text[128] = "";
   snprintf(text, sizeof(text), "/proc/%d/statm", pid);
   FILE *file = fopen(text, "re");
   if (!file)
      return 0;

   const char *second = fgets(text, sizeof(text), file) ? strchr(text, ' ') : NULL;
   fclose(file);
   return second ? strtoll(second, NULL, 10) * getpagesize() : 0;
}

/* Time is counted in ticks that the parent saw, so a suspended build uses none. */
static void
enforce_limits(struct pool *pool)
{
   int64_t now = os_time_get_nano();
   if (now - pool->last_tick < TICK_MS * 1000000LL)
      return;
   pool->last_tick = now;

   const struct pool_options *options = pool->options;
   int64_t inherited = resident_bytes(getpid());

   for (unsigned i = 0; i < pool->running; i++) {
      struct worker *worker = &pool->workers[i];
      if ((uint64_t)worker->ticks++ * TICK_MS > options->time_limit * 1000ULL) {
         worker->stopped_for =
            ralloc_asprintf(pool->job, "the work took more than %u s (see --time-limit)",
                            options->time_limit);
      } else if (resident_bytes(worker->pid) - inherited >
                 (int64_t)options->memory_limit) {
         worker->stopped_for = ralloc_asprintf(
            pool->job, "the work needed more than %u MiB (see --memory-limit)",
            (unsigned)(options->memory_limit >> 20));
      }
      if (worker->stopped_for)
         kill(worker->pid, SIGKILL);
   }
}

/* Returns false on a signal, which stays pending. */
static bool
wait_for_workers(struct pool *pool)
{
   struct pollfd fds[MAX_WORKERS + 2];
   unsigned count = pool->running;

   for (unsigned i = 0; i < count; i++)
      fds[i] = (struct pollfd){pool->workers[i].socket, POLLIN};
   fds[count] = (struct pollfd){pool->signals, POLLIN};
   fds[count + 1] = (struct pollfd){wants_worker(pool) ? pool->jobserver.fd : -1, POLLIN};

   int64_t since_tick = (os_time_get_nano() - pool->last_tick) / 1000000;
   poll(fds, count + 2, (int)MAX2(TICK_MS - since_tick, 0));
   if (fds[count].revents)
      return false;

   /* Backwards, because reaping a worker moves the last one into its place. */
   for (unsigned i = count; i-- > 0;) {
      if (fds[i].revents)
         receive(pool, &pool->workers[i]);
   }
   enforce_limits(pool);
   return true;
}

/* An interruption waits until files are whole, workers gone and tokens given back. */
static void
hold_signals(struct pool *pool)
{
   static const int interruptions[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};
   sigset_t held;

   sigemptyset(&held);
   sigprocmask(SIG_BLOCK, NULL, &pool->old_mask);
   for (unsigned i = 0; i < ARRAY_SIZE(interruptions); i++) {
      struct sigaction action;
      sigaction(interruptions[i], NULL, &action);
      if (action.sa_handler == SIG_DFL && !sigismember(&pool->old_mask, interruptions[i]))
         sigaddset(&held, interruptions[i]);
   }
   sigprocmask(SIG_BLOCK, &held, NULL);
   pool->signals = signalfd(-1, &held, SFD_CLOEXEC);

   /* If our own parent ignored this, waitpid() would tell us nothing. */
   signal(SIGCHLD, SIG_DFL);
}

static void
run_workers(struct pool *pool)
{
   unsigned most = pool->options->workers;
   pool->jobserver.fd = -1;
   if (!most) {
      cpu_set_t processors;
      jobserver_open(pool->job, &pool->jobserver);
      most = pool->jobserver.present ||
                   sched_getaffinity(0, sizeof(processors), &processors) != 0
                ? MAX_WORKERS
                : CPU_COUNT(&processors);
   }
   pool->most = MIN2(most, MAX_WORKERS);
   pool->last_tick = os_time_get_nano();

   hold_signals(pool);
   do {
      start_workers(pool);
   } while (pool->running > 0 && wait_for_workers(pool));

   for (unsigned i = 0; i < pool->running; i++) {
      kill(pool->workers[i].pid, SIGKILL);
      waitpid(pool->workers[i].pid, NULL, 0);
   }
   jobserver_close(&pool->jobserver);
   close(pool->signals);
   sigprocmask(SIG_SETMASK, &pool->old_mask, NULL);
}

void
pool_run(struct job *job, const struct pool_options *options, const struct tasks *tasks)
{
   if (options->no_fork) {
      for (unsigned i = 0; i < tasks->count; i++) {
         struct job *task = job_create(job);
         const void *data;
         struct answer answer = run_task(task, tasks, i, &data);
         finish_task(task, tasks, i, answer, data);
         ralloc_free(task);
      }
   } else if (tasks->count > 0) {
      struct pool pool = {.job = job, .options = options, .tasks = tasks};
      run_workers(&pool);
      if (pool.exit_log) {
         fputs(pool.exit_log, stderr);
         fail(job, FAIL_INTERNAL, "a worker failed after its last task");
      }
   }
}
