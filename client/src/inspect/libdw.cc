#include "client/src/inspect/libdw.h"

#include <dlfcn.h>
#include <pthread.h>

#include <atomic>
#include <chrono>
#include <thread>

#include "client/src/system/loading.h"

namespace poolwatch::internal::inspect {
namespace {

/// Keeps fork() and our dlopen apart, since a child would inherit the dynamic linker's half-done
/// work. A fork waits only so long: it may hold the lock that dlopen is waiting for.
class ForksHeldOff {
 public:
  ForksHeldOff() {
    [[maybe_unused]] static const int registered = ::pthread_atfork(
        [] {
          ++forks_;
          for (int waits = 0; loading_ && waits < 1000; ++waits) pause();
        },
        [] {
          // A fork that was under way at registration has not been counted.
          if (--forks_ < 0) ++forks_;
        },
        [] {
          forks_ = 0;
          loading_ = false;
        });
    for (loading_ = true; forks_ > 0; loading_ = true) {
      loading_ = false;
      pause();
    }
  }
  ForksHeldOff(const ForksHeldOff&) = delete;
  ForksHeldOff& operator=(const ForksHeldOff&) = delete;
  ~ForksHeldOff() { loading_ = false; }

 private:
  static void pause() { std::this_thread::sleep_for(std::chrono::milliseconds(1)); }

  static inline std::atomic<int> forks_{0};
  static inline std::atomic<bool> loading_{false};
};

bool find_functions(void* library, Libdw& dw) {
  const auto find = [library]<typename Function>(Function*& function, const char* name) {
    function = reinterpret_cast<Function*>(::dlsym(library, name));
    return function != nullptr;
  };
  return find(dw.begin, "dwarf_begin") && find(dw.end, "dwarf_end") &&
         find(dw.new_oom_handler, "dwarf_new_oom_handler") &&
         find(dw.get_units, "dwarf_get_units") && find(dw.ranges, "dwarf_ranges") &&
         find(dw.getsrc_die, "dwarf_getsrc_die") && find(dw.linesrc, "dwarf_linesrc") &&
         find(dw.lineno, "dwarf_lineno") && find(dw.getsrcfiles, "dwarf_getsrcfiles") &&
         find(dw.getsrclines, "dwarf_getsrclines") && find(dw.filesrc, "dwarf_filesrc") &&
         find(dw.child, "dwarf_child") && find(dw.siblingof, "dwarf_siblingof") &&
         find(dw.tag, "dwarf_tag") && find(dw.attr_integrate, "dwarf_attr_integrate") &&
         find(dw.formstring, "dwarf_formstring") && find(dw.formudata, "dwarf_formudata");
}

}  // namespace

const Libdw* Libdw::load(std::string_view& why_not) {
  static constinit Libdw functions{};
  static constinit bool loaded = false;
  if (loaded) return &functions;
  // Otherwise dlopen could wait for the lock of a dlclose that goes on to unmap this code.
  if (!is_loaded_for_good()) {
    why_not = "no source lines: poolwatch is in a plugin or a static program, and loads no libdw";
    return nullptr;
  }
  const ForksHeldOff held_off;
  // By its soname, so that a host that has it already keeps its own.
  void* library = ::dlopen("libdw.so.1", RTLD_NOW | RTLD_LOCAL);
  loaded = library != nullptr && find_functions(library, functions);
  if (loaded) return &functions;
  why_not = "no source lines: libdw.so.1 (Debian: libdw1) is not installed beside the application";
  return nullptr;
}

}  // namespace poolwatch::internal::inspect
