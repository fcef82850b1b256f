#pragma once

#include "util/u_dynarray.h"

/* The tokens by which Make limits the jobs of a whole build. */
struct jobserver {
   bool present;
   int fd; /* -1 if Make did not pass it on: there are no tokens to be had */
   struct util_dynarray tokens;
};

void jobserver_open(void *context, struct jobserver *server);
bool jobserver_take(struct jobserver *server);

/* Gives back all but `count` tokens. */
void jobserver_keep(struct jobserver *server, unsigned count);
void jobserver_close(struct jobserver *server);
