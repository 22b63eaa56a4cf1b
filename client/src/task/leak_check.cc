#include "client/src/task/leak_check.h"

#include <algorithm>
#include <mutex>
#include <vector>

#include "client/src/system/thread_owned.h"
#include "client/src/task/watch_list.h"

namespace poolwatch::internal {
namespace {

/// What one thread last saw of one watched thread-local.
struct Sighting {
  std::shared_ptr<Watch> watch;
  bool seen = false;
  bool set = false;
  std::size_t bytes = 0;
};

struct Sightings {
  /// Calls `visit` on each active watch, under the thread's gate.
  template <typename Visit>
  void for_each(const ErrorSink& errors, Visit visit) {
    if (version != WatchList::version()) refresh();
    const std::lock_guard gate(WatchList::gate().lock);
    for (Sighting& sighting : all) {
      if (sighting.watch->active.load()) errors.guard([&] { visit(sighting, *sighting.watch); });
    }
  }

  void refresh() {
    const std::uint64_t latest = WatchList::version();
    std::vector<Sighting> fresh;
    for (auto& watch : WatchList::current()) {
      const auto known = std::find_if(all.begin(), all.end(),
                                      [&](const Sighting& old) { return old.watch == watch; });
      fresh.push_back(known != all.end() ? *known : Sighting{std::move(watch)});
    }
    all = std::move(fresh);
    version = latest;
    published_to = nullptr;
  }

  void look(Sighting& sighting, bool set) {
    const std::size_t bytes = set && sighting.watch->sized ? sighting.watch->size() : 0;
    if (bytes != sighting.bytes) published_to = nullptr;
    sighting.seen = true;
    sighting.set = set;
    sighting.bytes = bytes;
  }

  void publish(Cell& cell) {
    const std::lock_guard lock(cell.lock);
    for (auto& [name, bytes] : cell.retained_bytes) bytes = 0;
    for (const Sighting& sighting : all) {
      if (sighting.bytes > 0) cell.retained_bytes[sighting.watch->name] += sighting.bytes;
    }
    published_to = &cell;
  }

  std::uint64_t version = 0;
  /// Something other than tasks has run on this thread.
  bool shared = false;
  std::vector<Sighting> all;
  /// The cell whose retained_bytes are up to date.
  const Cell* published_to = nullptr;
};

}  // namespace

void note_thread_locals(const ErrorSink& errors) noexcept {
  errors.guard([&] {
    Sightings& sightings = ThreadOwned<Sightings>::get();
    sightings.shared = true;
    sightings.for_each(errors, [&](Sighting& sighting, const Watch& watch) {
      sightings.look(sighting, watch.is_set());
    });
  });
}

std::uint32_t find_leaks(Meter& meter, Cell& cell, std::string_view tag,
                         const ErrorSink& errors) noexcept {
  std::uint32_t leaks = 0;
  errors.guard([&] {
    Sightings& sightings = ThreadOwned<Sightings>::get();
    sightings.for_each(errors, [&](Sighting& sighting, const Watch& watch) {
      const bool was_set = sighting.set;
      const std::size_t had_bytes = sighting.bytes;
      if (!watch.is_set()) return sightings.look(sighting, false);
      // The watch began during the task, so there is no telling whose value this is.
      if (sightings.shared && !sighting.seen) return sightings.look(sighting, true);
      const bool to_clear = !was_set && watch.clear;
      if (!to_clear) sightings.look(sighting, true);
      if (was_set && sighting.bytes <= had_bytes) return;
      ++leaks;
      meter.ledger().add_leaks(watch.name, tag, 1);
      if (to_clear) watch.clear();
    });
    if (sightings.published_to != &cell) sightings.publish(cell);
  });
  return leaks;
}

}  // namespace poolwatch::internal
