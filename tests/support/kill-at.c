// Preloaded into the sidecar. Once the file $KILL_ARMED exists, it kills the sidecar just before
// the $KILL_AT'th call that changes the disk or starts a program.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

int access(const char *, int);

static atomic_int left;
static const char *armed;

__attribute__((constructor)) static void start(int argc, char **argv) {
  if (argc == 3 && strcmp(argv[2], "serve") == 0) {
    left = atoi(getenv("KILL_AT"));
    armed = strdup(getenv("KILL_ARMED"));
    unsetenv("LD_PRELOAD");
  }
}

static void step(void) {
  if (armed && access(armed, 0) == 0 && --left == 0) raise(SIGKILL);
}

static int is_file(long fd) {
  struct stat status;
  return fstat(fd, &status) == 0 && S_ISREG(status.st_mode);
}

// Every argument of these fits a register.
#define BEFORE(name, when)                                                       \
  long hook_##name(long, long, long, long, long, long) __asm__(#name);           \
  long hook_##name(long a, long b, long c, long d, long e, long f) {             \
    if (when) step();                                                            \
    return ((typeof(&hook_##name))dlsym(RTLD_NEXT, #name))(a, b, c, d, e, f);    \
  }

BEFORE(rename, 1)
BEFORE(mkdir, 1)
BEFORE(rmdir, 1)
BEFORE(unlink, 1)
BEFORE(unlinkat, 1)
BEFORE(chmod, 1)
BEFORE(symlink, 1)
BEFORE(fsync, 1)
BEFORE(posix_spawn, 1)
BEFORE(posix_spawnp, 1)
BEFORE(waitpid, 1)
BEFORE(copy_file_range, 1)
BEFORE(write, is_file(a))
