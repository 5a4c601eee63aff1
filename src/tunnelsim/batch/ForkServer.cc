#include <omnetpp.h>

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <iostream>
#include <string>
#include <vector>

/// All that opp_run's main() calls.
extern "C" int evMain(int argc, char *argv[]);

namespace tunnelsim {

Register_GlobalConfigOption(CFGID_FORK_SERVER_SOCKET, "fork-server-socket", CFG_INT, nullptr,
                            "For `tunnelsim run`: the file descriptor on which this process waits for command lines.");

namespace {

/// Makes an opp_run wait once it has loaded its libraries and NED files, and start a copy of itself for each request.
/// The server never builds a network, so every run starts from the same state, whatever ran before it.
///
/// A request is the path of a log and then opp_run's arguments. Each word ends with a zero byte, and an empty word ends
/// the request. The answer is one byte, the exit status as a shell gives it.
class ForkServer : public omnetpp::cISimulationLifecycleListener {
  private:
    static constexpr size_t ROOM = 1 << 16;
    static constexpr int SIGNALLED = 128;

    int socket = -1;
    std::string request;

    void lifecycleEvent(omnetpp::SimulationLifecycleEventType event, omnetpp::cObject * /*details*/) override
    {
        if (event != omnetpp::LF_ON_STARTUP)
            return;
        socket = omnetpp::getEnvir()->getConfig()->getAsInt(CFGID_FORK_SERVER_SOCKET, -1);
        if (socket >= 0)
            serve();
    }

    [[noreturn]] void serve()
    {
        request.reserve(ROOM); // so that not even a run's addresses depend on the earlier requests
        std::cout.flush();
        std::fflush(nullptr);
        while (receive()) {
            const pid_t child = checked(fork(), "start a run");
            if (child == 0)
                runRequest();
            int ending = 0;
            checked(waitpid(child, &ending, 0), "wait for a run");
            const unsigned char status = WIFEXITED(ending) ? WEXITSTATUS(ending) : SIGNALLED + WTERMSIG(ending);
            checked(write(socket, &status, 1), "answer the runner");
        }
        _exit(0);
    }

    /// False if the runner has left.
    bool receive()
    {
        request.clear();
        while (request.size() < 2 || request.compare(request.size() - 2, 2, "\0\0", 2) != 0) {
            char block[4096];
            const ssize_t length = checked(read(socket, block, sizeof block), "hear the runner");
            if (length == 0)
                return false;
            request.append(block, length);
        }
        return true;
    }

    /// Starts over as a plain opp_run, which skips the libraries and NED files that it finds loaded.
    [[noreturn]] void runRequest()
    {
        close(socket);
        const int log = checked(open(request.c_str(), O_WRONLY | O_APPEND), "open the run's log");
        dup2(log, STDOUT_FILENO);
        dup2(log, STDERR_FILENO);
        close(log);

        std::vector<char *> words{omnetpp::getEnvir()->getArgVector()[0]};
        for (size_t at = request.find('\0') + 1; request[at] != '\0'; at = request.find('\0', at) + 1)
            words.push_back(&request[at]);
        words.push_back(nullptr);
        std::exit(evMain(words.size() - 1, words.data()));
    }

    static ssize_t checked(ssize_t result, const char *action)
    {
        if (result < 0)
            throw omnetpp::cRuntimeError("Cannot %s: %s", action, std::strerror(errno));
        return result;
    }
};

ForkServer forkServer;

} // namespace

EXECUTE_ON_STARTUP(omnetpp::getEnvir()->addLifecycleListener(&forkServer));

} // namespace tunnelsim
