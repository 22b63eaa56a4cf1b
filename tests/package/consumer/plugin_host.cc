// Loads the plugin, uses it, unloads it and carries on. It knows nothing of poolwatch.
#include <dlfcn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <cstdio>
#include <thread>

#include "work.h"

int main(int argc, char** argv) {
  if (argc != 2) return 10;
  for (int round = 0; round < 2; ++round) {
    void* plugin = dlopen(argv[1], RTLD_NOW | RTLD_LOCAL);
    if (plugin == nullptr) {
      std::fprintf(stderr, "%s\n", dlerror());
      return 11;
    }
    // On a thread that ends, because a library stays loaded while a thread has its thread-locals.
    const auto work = reinterpret_cast<decltype(&do_work)>(dlsym(plugin, "do_work"));
    int result = -1;
    std::thread([&] { result = work(); }).join();
    if (result != 0 || dlclose(plugin) != 0) return 12;
    // Had it stayed mapped, the rest would prove nothing.
    if (dlopen(argv[1], RTLD_NOW | RTLD_NOLOAD) != nullptr) return 14;
    // A thread that was left behind in unmapped code would wake within this time.
    std::this_thread::sleep_for(std::chrono::milliseconds(1500));
  }

  // A fork handler that was left behind would run here.
  if (fork() == 0) _exit(0);
  int status = -1;
  wait(&status);
  return status == 0 ? 0 : 13;
}
