// Preloaded into the server, to fail its disk and move its clock as the file TORTURE_CONTROL says.
// It stands in for the C library's calls, so SQLite's and librdkafka's come here too.

#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

enum { call_write = 1, call_sync = 2 };
enum { file_segment = 1, file_catalog = 2, file_other = 4 };

/// The file, which both sides map. control.py has the same fields, and says what they mean.
struct control {
  _Atomic int64_t calls, files, passes, strikes, kills, full, room, disk_fired, clock_shift, clock_reads;
};

static struct control unmapped;
static struct control* control = &unmapped;
static const char* folder;
/// The shift in the last time that this thread read, and so in any deadline that it has worked out.
static _Thread_local int64_t shift_seen;

__attribute__((constructor)) static void map_control(void) {
  const int file = open(getenv("TORTURE_CONTROL"), O_RDWR);
  folder = getenv("TORTURE_FOLDER");
  control = mmap(NULL, sizeof *control, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  if (control == MAP_FAILED)
    abort();
  close(file);
}

/// Zero for whatever is outside the data folder.
static int kind_of_path(const char* path) {
  if (strncmp(path, folder, strlen(folder)) != 0)
    return 0;
  path += strlen(folder);
  return strstr(path, "/segments") ? file_segment : strstr(path, "/catalog.db") ? file_catalog : file_other;
}

/// Zero too while no fault is set, which saves the look.
static int kind_of(int file) {
  if (control->strikes <= 0 && !control->full)
    return 0;
  char link[32];
  char path[PATH_MAX] = {0};
  snprintf(link, sizeof link, "/proc/self/fd/%d", file);
  return readlink(link, path, sizeof path - 1) < 0 ? 0 : kind_of_path(path);
}

static bool is_struck(int call, int kind) {
  return (control->calls & call) && (control->files & kind) && control->passes-- <= 0 &&
         control->strikes-- > 0;
}

static int fire(int error) {
  ++control->disk_fired;
  if (control->kills)
    kill(getpid(), SIGKILL);
  errno = error;
  return -1;
}

/// Takes room for a write, and returns how many of its bytes fit. Those within the file need none.
static int64_t take_room(int file, int64_t offset, int64_t size) {
  struct stat about;
  fstat(file, &about);
  const int64_t growth = offset + size - about.st_size;
  if (growth <= 0)
    return size;
  int64_t room = control->room;
  int64_t taken = 0;
  do
    taken = growth < room ? growth : room;
  while (!atomic_compare_exchange_weak(&control->room, &room, room - taken));
  return size - (growth - taken);
}

/// A negative offset stands for the file's own. A write that is struck is torn: its first half is made.
static ssize_t write_at(int file, const void* bytes, size_t size, int64_t offset) {
  const int kind = kind_of(file);
  const bool struck = kind && is_struck(call_write, kind);
  if (struck) {
    size /= 2;
  } else if (kind && control->full && size > 0) {
    const int64_t fitting = take_room(file, offset < 0 ? lseek(file, 0, SEEK_CUR) : offset, (int64_t)size);
    if (fitting <= 0)
      return fire(ENOSPC);
    size = (size_t)fitting;
  }
  const ssize_t written = syscall(offset < 0 ? SYS_write : SYS_pwrite64, file, bytes, size, offset);
  return struck ? fire(EIO) : written;
}

ssize_t write(int file, const void* bytes, size_t size) {
  return write_at(file, bytes, size, -1);
}

ssize_t pwrite64(int file, const void* bytes, size_t size, off64_t offset) {
  return write_at(file, bytes, size, offset);
}

/// The kernel drops pages that it could not write, so a segment file whose sync fails loses its bytes.
int fsync(int file) {
  const int kind = kind_of(file);
  if (!kind || !is_struck(call_sync, kind))
    return (int)syscall(SYS_fsync, file);
  if (kind == file_segment)
    syscall(SYS_ftruncate, file, 0);
  return fire(EIO);
}

int posix_fallocate(int file, off_t offset, off_t size) {
  const int64_t fitting = control->full && kind_of(file) ? take_room(file, offset, size) : size;
  if (fitting > 0 && syscall(SYS_fallocate, file, 0, offset, fitting) != 0)
    return errno;
  return fitting < size ? ENOSPC : 0;
}

/// Only the reserve gives room back. Segments come and go so fast that the disk might never fill.
int unlink(const char* path) {
  struct stat about;
  if (control->full && kind_of_path(path) == file_other && stat(path, &about) == 0)
    control->room += about.st_size;
  return unlinkat(AT_FDCWD, path, 0);
}

int clock_gettime(clockid_t clock, struct timespec* now) {
  static int (*_Atomic real)(clockid_t, struct timespec*);
  if (!real)
    real = dlsym(RTLD_NEXT, "clock_gettime");
  const int status = real(clock, now);
  if (clock == CLOCK_REALTIME || clock == CLOCK_REALTIME_COARSE) {
    shift_seen = control->clock_shift;
    now->tv_sec += shift_seen;
    ++control->clock_reads;
  }
  return status;
}

int gettimeofday(struct timeval* now, void* zone) {
  (void)zone;
  struct timespec exact;
  const int status = clock_gettime(CLOCK_REALTIME, &exact);
  TIMESPEC_TO_TIMEVAL(now, &exact);
  return status;
}

time_t time(time_t* copy) {
  struct timespec now;
  clock_gettime(CLOCK_REALTIME, &now);
  if (copy)
    *copy = now.tv_sec;
  return now.tv_sec;
}

/// The kernel's clock has not moved, so a deadline is moved back to it. A monotonic one is told by its size.
int pthread_cond_timedwait(pthread_cond_t* condition, pthread_mutex_t* mutex, const struct timespec* until) {
  const time_t longest_uptime = 1000000000;
  if (until->tv_sec < longest_uptime)
    return pthread_cond_clockwait(condition, mutex, CLOCK_MONOTONIC, until);
  const struct timespec real = {.tv_sec = until->tv_sec - shift_seen, .tv_nsec = until->tv_nsec};
  return pthread_cond_clockwait(condition, mutex, CLOCK_REALTIME, &real);
}
