// The API from C++11: exceptions, static objects and the standard library's threads.
#include <condition_variable>
#include <mutex>
#include <stdexcept>
#include <thread>
#include <unitrace.h>

namespace
{

struct Global {
    Global() noexcept
    {
        UNITRACE_SCOPE("construct");
    }
    ~Global()
    {
        UNITRACE_SCOPE("destruct");
    }
} global;

void scoped()
{
    UNITRACE_FUNCTION();
    throw std::runtime_error("scoped");
}

void unscoped()
{
    unitrace_begin("left open");
    throw std::runtime_error("unscoped");
}

void hand_over()
{
    std::mutex mutex;
    std::condition_variable changed;
    bool ready = false;
    std::unique_lock<std::mutex> lock(mutex);
    std::thread helper([&] {
        UNITRACE_SCOPE("helper");
        std::lock_guard<std::mutex> guard(mutex);
        ready = true;
        changed.notify_one();
    });

    changed.wait(lock, [&] { return ready; });
    lock.unlock();
    helper.join();
}

} // namespace

int main()
{
    for (auto *thrower : { scoped, unscoped, scoped, unscoped }) {
        UNITRACE_SCOPE("attempt");
        try {
            thrower();
        } catch (const std::runtime_error &error) {
            unitrace_metadata("caught", error.what());
        }
    }
    hand_over();
}
