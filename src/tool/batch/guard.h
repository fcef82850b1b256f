/* Keeps a command from writing over a file that it reads, or writing one file twice. */
#pragma once

#include "job.h"

struct guard *guard_create(void *context);

void guard_input(struct guard *guard, const char *path);
bool guard_has_input(const struct guard *guard, const char *path);

/* After all of the inputs. A clash is a usage error. */
void guard_output(struct job *job, struct guard *guard, const char *path);

/* The same for every path to one file. nullptr if there is no such file. */
char *file_identity(void *context, const char *path);

bool is_same_file(const char *a, const char *b);
