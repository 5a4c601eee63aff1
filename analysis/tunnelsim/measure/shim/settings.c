// Preloaded into the tunnel programs, to apply the settings for which they have no option.
#include "real.h"

#include <linux/if_tun.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

static const char *controller, *nodelay;
static long read_interval_ns;
static int tun_device = -1;

__attribute__((constructor)) static void read_settings(void)
{
    const char *interval = getenv("SHIM_READ_INTERVAL_NS");
    read_interval_ns = interval ? atol(interval) : 0;
    controller = getenv("SHIM_CONTROLLER");
    nodelay = getenv("SHIM_NODELAY");
    prctl(PR_SET_TIMERSLACK, 1); // or a sleep would be up to 50 us longer
}

// A connection that is accepted inherits both options from its listener.
int socket(int family, int type, int protocol)
{
    const int made = REAL(socket)(family, type, protocol);
    if (made < 0 || family != AF_INET || (type & ~(SOCK_CLOEXEC | SOCK_NONBLOCK)) != SOCK_STREAM)
        return made;
    if (controller && setsockopt(made, IPPROTO_TCP, TCP_CONGESTION, controller, strlen(controller)) != 0)
        abort();
    if (nodelay && setsockopt(made, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int)) != 0)
        abort();
    return made;
}

int ioctl(int fd, unsigned long request, ...)
{
    va_list arguments;
    va_start(arguments, request);
    void *argument = va_arg(arguments, void *);
    va_end(arguments);
    if (request == TUNSETIFF)
        tun_device = fd;
    return REAL(ioctl)(fd, request, argument);
}

ssize_t read(int fd, void *buffer, size_t size)
{
    static long next_read_ns;
    if (fd == tun_device && read_interval_ns > 0) {
        struct timespec now;
        REAL(clock_gettime)(CLOCK_MONOTONIC, &now);
        if (now.tv_sec * SECOND_NS + now.tv_nsec < next_read_ns) {
            now = (struct timespec){next_read_ns / SECOND_NS, next_read_ns % SECOND_NS};
            clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &now, NULL);
        }
        next_read_ns = now.tv_sec * SECOND_NS + now.tv_nsec + read_interval_ns;
    }
    return REAL(read)(fd, buffer, size);
}
