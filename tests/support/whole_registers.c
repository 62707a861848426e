/* It is preloaded into User-Mode Linux, which before 6.13 cannot start a program on a processor with AMX.
 *
 * The host's kernel takes a process's vector registers only as a whole, and the guest's buffer ends before AMX's.
 * No guest program is allowed to use those, so zeros are their right value. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <elf.h>
#include <stdarg.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/types.h>
#include <sys/uio.h>

static long (*real)(int, pid_t, void *, void *);
static char whole[1 << 16];

/* The guest's stacks are too small for the dynamic linker, so it is asked at the start. */
__attribute__((constructor)) static void find_real(void) { real = dlsym(RTLD_NEXT, "ptrace"); }

long ptrace(enum __ptrace_request request, ...) {
  va_list rest;
  va_start(rest, request);
  pid_t process = va_arg(rest, pid_t);
  void *address = va_arg(rest, void *);
  struct iovec *given = va_arg(rest, void *);
  va_end(rest);
  if (request != PTRACE_SETREGSET || (long)address != NT_X86_XSTATE) return real(request, process, address, given);
  /* The kernel cuts the length down to its own. */
  struct iovec padded = {whole, sizeof whole};
  memcpy(whole, given->iov_base, given->iov_len);
  return real(request, process, address, &padded);
}
