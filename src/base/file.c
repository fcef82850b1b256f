#include "file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#include "json.h"
#include "text.h"

bool
read_fully(int fd, void *data, size_t size)
{
   for (size_t done = 0; done < size;) {
      ssize_t count = read(fd, (char *)data + done, size - done);
      if (count <= 0)
         return false;
      done += count;
   }
   return true;
}

bool
write_fully(int fd, const void *data, size_t size)
{
   for (size_t done = 0; done < size;) {
      ssize_t count = write(fd, (const char *)data + done, size - done);
      if (count < 0)
         return false;
      done += count;
   }
   return true;
}

/* Reads to the end, because a pipe has no size. Returns an errno. */
static int
read_to_end(void *context, int fd, struct bytes *contents)
{
   struct stat status;
   if (fstat(fd, &status) != 0)
      return errno;

   uint8_t *data = nullptr;
   size_t size = 0;
   for (size_t expected = status.st_size; expected <= MAX_FILE_BYTES; expected = size) {
      size_t room = size ? 2 * size : expected + 1;
      data = reralloc_size(context, data, room);
      if (!data)
         return ENOMEM;

      while (size < room) {
         ssize_t count = read(fd, data + size, room - size);
         if (count < 0)
            return errno;
         if (count == 0) {
            data[size] = 0;
            *contents = (struct bytes){data, size};
            return 0;
         }
         size += count;
      }
   }
   return EFBIG;
}

struct bytes
file_read(struct job *job, const char *path)
{
   int fd = open(path, O_RDONLY | O_CLOEXEC);
   fail_if(fd < 0, job, FAIL_IO, "cannot read %s: %s", path, strerror(errno));

   struct bytes contents = {0};
   int error = read_to_end(job, fd, &contents);
   close(fd);
   fail_if(error == EFBIG, job, FAIL_TOO_LARGE, "%s is larger than the limit of %u MiB",
           path, MAX_FILE_BYTES >> 20);
   fail_if(error, job, FAIL_IO, "cannot read %s: %s", path, strerror(error));
   return contents;
}

json_t *
file_read_json(struct job *job, const char *path, enum failure malformed)
{
   struct bytes text = text_decode(job, file_read(job, path));
   json_error_t error;
   json_t *json =
      json_loadb((const char *)text.data, text.size, JSON_REJECT_DUPLICATES, &error);
   fail_if(!json, job, malformed, "%s:%d:%d: not valid JSON: %s", path, error.line,
           error.column, error.text);
   return json_owned(job, json);
}

static bool
write_file(const char *path, int flags, struct bytes contents)
{
   int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC | flags, 0666);
   if (fd < 0)
      return false;

   bool written = write_fully(fd, contents.data, contents.size);
   return close(fd) == 0 && written;
}

void
file_replace(struct job *job, const char *path, struct bytes contents)
{
   uint64_t unique = 0;
   getentropy(&unique, sizeof(unique));
   char *partial = ralloc_asprintf(job, "%.*s" FILE_PARTIAL_PREFIX "%016" PRIx64,
                                   (int)(path_name(path) - path), path, unique);

   if (!write_file(partial, O_EXCL, contents) || rename(partial, path) != 0) {
      int error = errno;
      unlink(partial);
      fail(job, FAIL_IO, "cannot write %s: %s", path, strerror(error));
   }
   ralloc_free(partial);
}

void
file_save(struct job *job, const char *path, struct bytes contents)
{
   struct stat status;

   if (strcmp(path, "-") == 0) {
      fail_if(!write_fully(STDOUT_FILENO, contents.data, contents.size), job, FAIL_IO,
              "cannot write to standard output: %s", strerror(errno));
   } else if (lstat(path, &status) == 0 && !S_ISREG(status.st_mode)) {
      fail_if(!write_file(path, O_TRUNC, contents), job, FAIL_IO, "cannot write %s: %s",
              path, strerror(errno));
   } else {
      folder_make(job, path_folder(job, path));
      file_replace(job, path, contents);

      /* The rename made the folder newer than the file, which may depend on it. */
      utimensat(AT_FDCWD, path, nullptr, 0);
   }
}

void
folder_make(struct job *job, const char *path)
{
   int result = mkdir(path, 0777);
   if (result != 0 && errno == ENOENT && strchr(path, '/')) {
      folder_make(job, path_folder(job, path));
      result = mkdir(path, 0777);
   }
   fail_if(result != 0 && errno != EEXIST, job, FAIL_IO, "cannot make the folder %s: %s",
           path, strerror(errno));
}

char *
path_join(void *context, const char *folder, const char *name)
{
   return ralloc_asprintf(context, "%s%s%s", folder,
                          text_ends_with(folder, "/") ? "" : "/", name);
}

char *
path_folder(void *context, const char *path)
{
   const char *slash = strrchr(path, '/');
   return slash ? ralloc_strndup(context, path, MAX2(slash - path, 1))
                : ralloc_strdup(context, ".");
}

const char *
path_name(const char *path)
{
   const char *slash = strrchr(path, '/');
   return slash ? slash + 1 : path;
}
