// Loads spinning_plugin.cc, and unloads it once a line has come and SIGURG has a handler.
#include <dlfcn.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <thread>

namespace {

bool has_handler() {
  struct sigaction action{};
  ::sigaction(SIGURG, nullptr, &action);
  return action.sa_handler != SIG_DFL;
}

}  // namespace

int main() {
  void* plugin = ::dlopen(PLUGIN, RTLD_NOW | RTLD_LOCAL);
  if (plugin == nullptr) return 10;
  // On a thread that ends, because a library stays loaded while a thread has its thread-locals.
  std::thread(reinterpret_cast<int (*)()>(::dlsym(plugin, "do_work"))).join();
  std::getchar();
  while (!has_handler()) ::usleep(1000);

  ::dlclose(plugin);
  if (::dlopen(PLUGIN, RTLD_NOW | RTLD_NOLOAD) != nullptr) return 11;
  if (has_handler()) return 12;
  // A thread that was left behind in unmapped code would wake within this time.
  ::usleep(300'000);
  return 0;
}
