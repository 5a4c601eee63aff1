// Preloaded into the tunnel programs, to spare them system calls that move no packet. Each of those is cheap on a real
// machine, and costs two switches between processes in the guest. What a program reads and writes stays the same.
#include "real.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static int is(const char *program)
{
    return strncmp(program_invocation_short_name, program, strlen(program)) == 0;
}

// Around every call, socat asks a socket of its own whether a signal handler has logged something.
ssize_t recv(int fd, void *buffer, size_t size, int flags)
{
    if (flags == MSG_DONTWAIT && is("socat")) {
        errno = EAGAIN;
        return -1;
    }
    return REAL(recv)(fd, buffer, size, flags);
}

// sshd blocks SIGCHLD around every poll, though a tunnel has no child.
int sigprocmask(int how, const sigset_t *set, sigset_t *earlier)
{
    if (set && is("ssh") && sigismember(set, SIGCHLD) && !sigismember(set, SIGTERM))
        return earlier ? sigemptyset(earlier) : 0;
    return REAL(sigprocmask)(how, set, earlier);
}

// OpenSSH pads every packet with a few random bytes.
void arc4random_buf(void *buffer, size_t size)
{
    static unsigned char store[4096];
    static size_t left;
    for (unsigned char *byte = buffer; size > 0; size--) {
        while (left == 0)
            left = getrandom(store, sizeof store, 0) == sizeof store ? sizeof store : 0;
        *byte++ = store[--left];
    }
}

// OpenVPN and OpenSSH read the clock around every poll, for timers that count whole seconds. Time passes while they
// wait, and a poll tells how long that was. So the last reading serves until they have waited for this long.
#define STALE_NS 10000000L
#define MOST_USES 256

static struct {
    struct timespec value;
    int uses_left;
} readings[CLOCK_BOOTTIME + 1];

int ppoll(struct pollfd *fds, nfds_t count, const struct timespec *timeout, const sigset_t *mask)
{
    static long waited_ns;
    const struct timespec limit = timeout ? *timeout : (struct timespec){365 * 24 * 3600, 0};
    struct timespec left = limit;
    const int ready = syscall(SYS_ppoll, fds, count, &left, mask, _NSIG / 8);
    waited_ns += (limit.tv_sec - left.tv_sec) * SECOND_NS + limit.tv_nsec - left.tv_nsec;
    if (ready <= 0 || waited_ns > STALE_NS) {
        memset(readings, 0, sizeof readings);
        waited_ns = 0;
    }
    return ready;
}

int poll(struct pollfd *fds, nfds_t count, int ms)
{
    return ppoll(fds, count, ms < 0 ? NULL : &(struct timespec){ms / 1000, ms % 1000 * 1000000L}, NULL);
}

int clock_gettime(clockid_t clock, struct timespec *now)
{
    if ((clock != CLOCK_REALTIME && clock != CLOCK_BOOTTIME) || !(is("ssh") || is("openvpn")))
        return REAL(clock_gettime)(clock, now);
    if (readings[clock].uses_left-- <= 0) {
        REAL(clock_gettime)(clock, &readings[clock].value);
        readings[clock].uses_left = MOST_USES;
    }
    *now = readings[clock].value;
    return 0;
}

time_t time(time_t *result)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return result ? *result = now.tv_sec : now.tv_sec;
}
