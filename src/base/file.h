/* Whole files. What goes wrong is a FAIL_IO whose message names the path. */
#pragma once

#include <jansson.h>

#include "job.h"

#define MAX_FILE_BYTES (1u << 30)

/* How the name of a file starts while it is being written. */
#define FILE_PARTIAL_PREFIX ".airlift-partial-"

/* A zero byte follows the contents. Past MAX_FILE_BYTES, fails with FAIL_TOO_LARGE. */
struct bytes file_read(struct job *job, const char *path);

/* Fails with `malformed` if the file is not JSON. The result belongs to the job. */
json_t *file_read_json(struct job *job, const char *path, enum failure malformed);

/* The file appears whole or not at all. Its folder must exist. */
void file_replace(struct job *job, const char *path, struct bytes contents);

/* file_replace() for a path that the user chose. It makes the folder, takes "-" for
 * standard output, and writes through a device, pipe or link.
 */
void file_save(struct job *job, const char *path, struct bytes contents);

/* Makes the folder and its parents, where they are missing. */
void folder_make(struct job *job, const char *path);

char *path_join(void *context, const char *folder, const char *name);
char *path_folder(void *context, const char *path);
const char *path_name(const char *path);

/* Return false, with errno set, unless every byte was moved. */
bool read_fully(int fd, void *data, size_t size);
bool write_fully(int fd, const void *data, size_t size);
