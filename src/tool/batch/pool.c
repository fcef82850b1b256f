/* Hands out tasks, keeps as many workers as are allowed, and replaces those that die. */
#include "pool.h"

#include <errno.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "util/os_time.h"

#include "jobserver.h"
#include "worker.h"

#define MAX_WORKERS 256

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
   struct problem problem; /* that belongs to no task */
};

static void
finish(struct job *job, const struct tasks *tasks, unsigned task, struct answer answer)
{
   tasks->finish(job, task, answer.reply, answer.problem, tasks->data);
}

static bool
start_worker(struct pool *pool, unsigned task)
{
   bool started = worker_start(&pool->workers[pool->running], pool->tasks, task);
   pool->running += started;
   return started;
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
      if (start_worker(pool, pool->next_task)) {
         pool->next_task++;
      } else if (pool->running > 0) {
         pool->most = pool->running;
      } else {
         pool->problem.message =
            ralloc_asprintf(pool->job, "cannot start a worker: %s", strerror(errno));
         break;
      }
   }
   jobserver_keep(&pool->jobserver, MAX2(pool->running, 1) - 1);
}

/* An earlier task may be what damaged or filled the worker. So that no result depends on
 * what came before it, only a death in a fresh worker counts.
 */
static void
reap(struct job *job, struct pool *pool, struct worker *worker)
{
   struct worker dead = *worker;
   *worker = pool->workers[--pool->running];
   struct problem problem = worker_end(pool->job, &dead);

   if (dead.task == NO_TASK) {
      if (problem.message)
         pool->problem = problem;
   } else if (dead.is_fresh || dead.timed_out || !start_worker(pool, dead.task)) {
      finish(job, pool->tasks, dead.task, (struct answer){.problem = problem});
   }
}

/* The worker gets its next task first, so that it works while we write its files. */
static void
receive(struct pool *pool, struct worker *worker)
{
   struct job *job = job_create(pool->job);
   unsigned task = worker->task;
   struct answer answer;

   if (worker_receive(job, worker, &answer)) {
      if (pool->next_task < pool->tasks->count && worker_is_sound(worker, &answer))
         worker_assign(worker, pool->next_task++);
      else
         worker_dismiss(worker);
      finish(job, pool->tasks, task, answer);
   } else {
      reap(job, pool, worker);
   }
   ralloc_free(job);
}

static void
watch_workers(struct pool *pool)
{
   int64_t now = os_time_get_nano();
   if (now - pool->last_tick < TICK_MS * 1000000LL)
      return;

   pool->last_tick = now;
   for (unsigned i = 0; i < pool->running; i++)
      worker_watch(pool->job, &pool->workers[i], pool->options, pool->tasks);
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
   watch_workers(pool);
   return true;
}

/* An interruption waits until files are whole, workers gone and tokens given back. */
static void
hold_signals(struct pool *pool)
{
   static const int interruptions[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};
   sigset_t held;

   sigemptyset(&held);
   sigprocmask(SIG_BLOCK, nullptr, &pool->old_mask);
   for (unsigned i = 0; i < ARRAY_SIZE(interruptions); i++) {
      struct sigaction action;
      sigaction(interruptions[i], nullptr, &action);
      if (action.sa_handler == SIG_DFL && !sigismember(&pool->old_mask, interruptions[i]))
         sigaddset(&held, interruptions[i]);
   }
   sigprocmask(SIG_BLOCK, &held, nullptr);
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

   for (unsigned i = 0; i < pool->running; i++)
      worker_end(pool->job, &pool->workers[i]);
   jobserver_close(&pool->jobserver);
   close(pool->signals);
   sigprocmask(SIG_SETMASK, &pool->old_mask, nullptr);
}

void
pool_run(struct job *job, const struct pool_options *options, const struct tasks *tasks)
{
   if (options->no_fork) {
      for (unsigned i = 0; i < tasks->count; i++) {
         struct job *task = job_create(job);
         finish(task, tasks, i, run_task(task, tasks, i));
         ralloc_free(task);
      }
   } else if (tasks->count > 0) {
      struct pool pool = {.job = job, .options = options, .tasks = tasks};
      run_workers(&pool);
      if (pool.problem.log)
         fputs(pool.problem.log, stderr);
      fail_if(pool.problem.message, job, FAIL_INTERNAL, "%s", pool.problem.message);
   }
}
