#include "worker.h"

#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/lsan_interface.h>
#endif

#include "util/timespec.h"

#include "file.h"
#include "text.h"

#define MAX_LOG_BYTES 16384

/* CPU time for reading a module, and as much again for each MiB. A sound one takes a
 * twentieth of that, and a damaged one can send LLVM's reader round for ever.
 */
#define READING_SECONDS 1

/* The bytes of the reply, or of the problem's message, follow it on the socket. */
struct header {
   bool succeeded;
   enum failure failure;
   size_t size;
};

/* The worker's side */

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

struct answer
run_task(struct job *job, const struct tasks *tasks, unsigned index)
{
   struct attempt attempt = {tasks, index};
   if (!job_try(job, attempt_task, &attempt))
      return (struct answer){.problem = problem_of(job)};
   return (struct answer){attempt.reply};
}

static bool
send_answer(int socket, struct answer answer)
{
   const char *message = answer.problem.message;
   struct bytes body = message ? text_bytes(message) : answer.reply;
   struct header header = {!message, answer.problem.failure, body.size};

   return write_fully(socket, &header, sizeof(header)) &&
          write_fully(socket, body.data, body.size);
}

[[noreturn]] static void
serve(const struct worker *self, const struct tasks *tasks, int socket)
{
   dup2(self->log, STDOUT_FILENO);
   dup2(self->log, STDERR_FILENO);
   setrlimit(RLIMIT_CORE, &(struct rlimit){0});

   for (unsigned index; read_fully(socket, &index, sizeof(index));) {
      struct job *job = job_create(nullptr);
      job->blame = self->blame;
      job_blame(job, FAIL_INTERNAL);

      struct answer answer = run_task(job, tasks, index);
      if (!send_answer(socket, answer) || !worker_is_sound(self, &answer))
         _exit(0);
      ralloc_free(job);
   }
#ifdef __SANITIZE_ADDRESS__
   __lsan_do_leak_check();
#endif
   _exit(0);
}

/* The parent's side */

static void
release(const struct worker *worker)
{
   close(worker->socket);
   close(worker->log);
   munmap((void *)worker->blame, sizeof(*worker->blame));
}

bool
worker_start(struct worker *worker, const struct tasks *tasks, unsigned task)
{
   int ends[2];
   if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
      return false;

   *worker = (struct worker){
      .pid = -1,
      .socket = ends[0],
      .log = memfd_create("log", MFD_CLOEXEC),
      .blame = mmap(nullptr, sizeof(*worker->blame), PROT_READ | PROT_WRITE,
                    MAP_SHARED | MAP_ANONYMOUS, -1, 0),
   };

   pid_t parent = getpid();
   if (worker->log >= 0 && worker->blame != MAP_FAILED) {
      worker_assign(worker, task);
      worker->is_fresh = true;
      worker->pid = fork();
   }
   if (worker->pid == 0) {
      prctl(PR_SET_PDEATHSIG, SIGKILL);
      if (getppid() != parent)
         _exit(0);
      serve(worker, tasks, ends[1]);
   }

   close(ends[1]);
   if (worker->pid < 0)
      release(worker);
   return worker->pid > 0;
}

void
worker_assign(struct worker *worker, unsigned task)
{
   worker->task = task;
   worker->is_fresh = false;
   worker->ticks = 0;
   worker->reading_since = worker->reading_time = 0;
   lseek(worker->log, 0, SEEK_SET);
   send(worker->socket, &task, sizeof(task), MSG_NOSIGNAL);
}

bool
worker_receive(struct job *job, struct worker *worker, struct answer *answer)
{
   struct header header;
   if (!read_fully(worker->socket, &header, sizeof(header)))
      return false;

   char *body = ralloc_size(job, header.size + 1);
   if (!body || !read_fully(worker->socket, body, header.size))
      return false;

   body[header.size] = '\0';
   *answer = header.succeeded ? (struct answer){.reply = {(uint8_t *)body, header.size}}
                              : (struct answer){.problem = {header.failure, body}};
   return true;
}

/* LLVM's reader may have damaged the heap on its way to an error. */
bool
worker_is_sound(const struct worker *worker, const struct answer *answer)
{
   return !worker->stopped_with &&
          !(answer->problem.message && answer->problem.failure == FAIL_INVALID_MODULE);
}

void
worker_dismiss(struct worker *worker)
{
   worker->task = NO_TASK;
   shutdown(worker->socket, SHUT_WR);
}

static int64_t
resident_bytes(pid_t pid)
{
   char text[128] = "";
   snprintf(text, sizeof(text), "/proc/%d/statm", pid);
   FILE *file = fopen(text, "re");
   if (!file)
      return 0;

   const char *second = fgets(text, sizeof(text), file) ? strchr(text, ' ') : nullptr;
   fclose(file);
   return second ? strtoll(second, nullptr, 10) * getpagesize() : 0;
}

/* Counts CPU time, so that a busy machine cannot make a module malformed. */
static void
time_reading(struct worker *worker)
{
   clockid_t clock;
   struct timespec time;
   if (*worker->blame != FAIL_INVALID_MODULE ||
       clock_getcpuclockid(worker->pid, &clock) != 0 ||
       clock_gettime(clock, &time) != 0) {
      worker->reading_since = worker->reading_time = 0;
      return;
   }

   int64_t now = timespec_to_nsec(&time);
   if (!worker->reading_since)
      worker->reading_since = now;
   worker->reading_time = now - worker->reading_since;
}

/* Time is counted in ticks that the parent saw, so a suspended build uses none. */
void
worker_watch(void *context, struct worker *worker, const struct pool_options *options,
             const struct tasks *tasks)
{
   time_reading(worker);
   worker->timed_out =
      (uint64_t)worker->ticks++ * TICK_MS > options->time_limit * 1000ULL;

   if (worker->timed_out) {
      worker->stopped_with = ralloc_asprintf(
         context, "the work took more than %u s (see --time-limit)", options->time_limit);
   } else if (resident_bytes(worker->pid) - resident_bytes(getpid()) >
              (int64_t)options->memory_limit) {
      worker->stopped_with =
         ralloc_asprintf(context, "the work needed more than %u MiB (see --memory-limit)",
                         (unsigned)(options->memory_limit >> 20));
   } else if (worker->reading_time / NSEC_PER_SEC >=
              READING_SECONDS * (1 + DIV_ROUND_UP(tasks->largest_module, 1 << 20))) {
      worker->stopped_with = "the reader did not come to an end";
   }

   if (worker->stopped_with)
      kill(worker->pid, SIGKILL);
}

/* The end of the log: a validator prints the whole shader first. nullptr if it is empty.
 */
static const char *
read_log(void *context, const struct worker *worker)
{
   off_t end = lseek(worker->log, 0, SEEK_CUR);
   size_t size = MIN2(end, MAX_LOG_BYTES);
   char *log = rzalloc_size(context, size + 1);
   return pread(worker->log, log, size, end - (off_t)size) > 0 ? log : nullptr;
}

static struct problem
cause_of_death(void *context, const struct worker *worker, int status)
{
   int number = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
   const char *message = worker->stopped_with;
   if (!message)
      message =
         number ? ralloc_asprintf(context, "the worker crashed (%s)", strsignal(number))
                : ralloc_asprintf(context, "the worker exited with code %d",
                                  WEXITSTATUS(status));

   /* A SIGKILL from outside says nothing of the module, nor does time spent idle. */
   bool is_innocent = worker->timed_out ? worker->reading_time == 0
                                        : number == SIGKILL && !worker->stopped_with;
   if (*worker->blame == FAIL_INVALID_MODULE && !is_innocent)
      return (struct problem){
         FAIL_INVALID_MODULE,
         ralloc_asprintf(context, "LLVM cannot read the module: %s", message)};
   if (*worker->blame == FAIL_VALIDATOR && number == SIGABRT)
      return (struct problem){FAIL_VALIDATOR, "one of Mesa's validators found a fault",
                              read_log(context, worker)};
   return (struct problem){FAIL_INTERNAL, message, read_log(context, worker)};
}

struct problem
worker_end(void *context, struct worker *worker)
{
   int status = 0;
   kill(worker->pid, SIGKILL);
   waitpid(worker->pid, &status, 0);

   struct problem problem = {0};
   if (worker->task != NO_TASK || (WIFEXITED(status) && WEXITSTATUS(status) != 0))
      problem = cause_of_death(context, worker, status);
   release(worker);
   return problem;
}
