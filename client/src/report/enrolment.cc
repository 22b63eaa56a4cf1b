#include "client/src/report/enrolment.h"

#include <stdexcept>

#include "client/src/report/reporter.h"
#include "client/src/system/fork.h"

namespace poolwatch::internal {

Enrolment::Enrolment(const std::string& name) {
  Reporter& reporter = PerProcess<Reporter>::get();
  record_ = reporter.registry().claim(name, reporter.start());
}

Enrolment::~Enrolment() {
  if (attached_) record_->detach();
  PerProcess<Reporter>::get().registry().release(*record_, std::chrono::steady_clock::now());
  announce();
}

void Enrolment::attach(std::shared_ptr<WatchedPool> pool, CodeLayer code) {
  record_->attach(std::move(pool), std::move(code));
  attached_ = true;
  announce();
}

void Enrolment::announce() const {
  record_->mark_news();
  PerProcess<Reporter>::get().wake();
}

void check_options(const std::string& name, const CodeLayer& code, int max_tags) {
  if (name.empty()) throw std::invalid_argument("a pool needs a name");
  if (name.size() > contract::kMaxNameBytes) {
    throw std::invalid_argument(name.substr(0, 32) + "...: a pool's name may have at most " +
                                std::to_string(contract::kMaxNameBytes) + " bytes, not " +
                                std::to_string(name.size()));
  }
  if (const auto fault = find_fault(code)) throw std::invalid_argument(name + ": " + *fault);
  if (max_tags < 0 || static_cast<std::size_t>(max_tags) > contract::kMaxNamedTags) {
    throw std::invalid_argument(name + ": max_tags " + std::to_string(max_tags) +
                                " is not from 0 to " + std::to_string(contract::kMaxNamedTags));
  }
}

}  // namespace poolwatch::internal
