#include "agent/ingest/sessions.h"

#include <fmt/core.h>

#include <array>

#include "agent/ingest/report_check.h"
#include "agent/log.h"
#include "proto/limits.h"

namespace poolwatch::agent {
namespace {

constexpr std::chrono::seconds kHelloPatience{10};

wire::AgentMessage refusal_message(const std::string& reason) {
  wire::AgentMessage message;
  message.mutable_refusal()->set_reason(reason);
  return message;
}

}  // namespace

std::string Sessions::Session::describe() const {
  return process ? fmt::format("{} process {}", process->application, process->index) : "a client";
}

void Sessions::on_open(LinkId link) {
  Session& session = sessions_[link];
  session.link = link;
  session.opened_at = parts_.clock.now();
  parts_.commands.on_open(link);
  if (sessions_.size() > max_clients_) {
    ++parts_.health.client_limit_refusals;
    dismiss(link, fmt::format("the agent has its limit of {} clients; raise --max-clients",
                              max_clients_));
  }
}

void Sessions::on_bytes(LinkId link, std::string_view bytes) {
  const auto found = sessions_.find(link);
  if (found == sessions_.end()) return;
  Session& session = found->second;
  session.frames.feed(bytes);
  while (const std::optional<std::string_view> frame = session.frames.next()) {
    if (const std::optional<std::string> fault = take_frame(session, *frame)) {
      dismiss(link, *fault);
      return;
    }
  }
  if (!session.frames.error().empty()) dismiss(link, bad_frame(session.frames.error()));
}

void Sessions::on_close(LinkId link) {
  const auto found = sessions_.find(link);
  if (found == sessions_.end()) return;
  if (found->second.process) log_info(found->second.describe() + " disconnected");
  end(link);
}

void Sessions::on_tick() {
  for (auto next = sessions_.begin(); next != sessions_.end();) {
    const Session& session = (next++)->second;
    if (!session.process && parts_.clock.now() - session.opened_at >= kHelloPatience) {
      dismiss(session.link, bad_frame(fmt::format("no Hello in {}s", kHelloPatience.count())));
    }
  }
}

std::optional<std::string> Sessions::take_frame(Session& session, std::string_view frame) {
  // Room for the usual message, which then allocates next to nothing.
  alignas(std::max_align_t) std::array<char, 32'768> room;
  google::protobuf::Arena arena(room.data(), room.size());
  auto& message = *google::protobuf::Arena::CreateMessage<wire::ClientMessage>(&arena);
  if (!message.ParseFromArray(frame.data(), static_cast<int>(frame.size()))) {
    return bad_frame("a frame does not hold a ClientMessage");
  }
  // It comes from a newer client.
  if (message.body_case() == wire::ClientMessage::BODY_NOT_SET) return std::nullopt;
  if (message.has_hello() == session.process.has_value()) {
    return bad_frame("Hello must come first, and only once");
  }
  if (message.has_hello()) return take_hello(session, message.hello());
  if (message.has_pool()) {
    take_report(session, *message.mutable_pool());
  } else if (message.has_process()) {
    parts_.on_process(parts_.table.update(session.link, message.process()));
  } else {
    parts_.commands.on_reply(session.link, message.reply());
  }
  return std::nullopt;
}

std::optional<std::string> Sessions::take_hello(Session& session, const wire::Hello& hello) {
  if (std::optional<std::string> fault = find_fault(hello)) {
    ++parts_.health.invalid_refusals;
    return fault;
  }
  const PoolTable::Joined joined = parts_.table.join(session.link, hello);
  if (joined.replaced) {
    end(*joined.replaced);
    parts_.links.close(*joined.replaced);
  }
  session.process = joined.key;
  wire::AgentMessage message;
  message.mutable_welcome()->set_process_index(joined.key.index);
  parts_.links.send(session.link, message);
  log_info(fmt::format("{} connected (pid {}, client {})", session.describe(), hello.pid(),
                       hello.client_version().substr(0, contract::kMaxNameBytes)));
  return std::nullopt;
}

void Sessions::take_report(Session& session, wire::PoolReport& report) {
  // A newer client may report things that are neither pools nor breakers.
  if (!wire::Subject_IsValid(report.subject())) return;
  const Subject subject = subject_of(report);
  const std::string name = report.name();
  if (const std::optional<std::string> fault = find_fault(report)) {
    refuse_pool(session, subject, name, "its report is invalid: " + *fault,
                parts_.health.invalid_refusals);
    return;
  }
  const auto outcome = parts_.table.update(session.link, report);
  const auto series_limit = [this] {
    return fmt::format("the agent has its limit of {} series; raise --max-series",
                       parts_.table.max_series());
  };
  if (const auto* update = std::get_if<PoolTable::Update>(&outcome)) {
    session.refused_pools.erase({subject, std::hash<std::string>{}(name)});
    if (update->current->trimmed && !(update->previous && update->previous->trimmed)) {
      ++parts_.health.series_limit_refusals;
      log_warning(fmt::format("left out tags or thread-locals of pool {} of {}: {}",
                              update->current->name, session.describe(), series_limit()));
    }
    parts_.on_update(*update);
  } else if (std::get<PoolTable::Full>(outcome) == PoolTable::Full::of_series) {
    refuse_pool(session, subject, name, series_limit(), parts_.health.series_limit_refusals);
  } else {
    refuse_pool(session, subject, name,
                fmt::format("the agent has its limit of {} pools; raise --max-pools",
                            parts_.table.max_pools()),
                parts_.health.pool_limit_refusals);
  }
}

void Sessions::refuse_pool(Session& session, Subject subject, const std::string& pool,
                           const std::string& cause, std::atomic<std::uint64_t>& counter) const {
  const std::pair hash(subject, std::hash<std::string>{}(pool));
  if (session.refused_pools.contains(hash)) return;
  ++counter;
  // A client with this many refusals has been told; more would only fill its socket.
  if (session.refused_pools.size() >= contract::kMaxPoolsPerProcess) return;
  session.refused_pools.insert(hash);
  const std::string shown = pool.substr(0, 2 * contract::kMaxNameBytes);
  wire::AgentMessage message = refusal_message(cause);
  message.mutable_refusal()->set_pool(shown);
  message.mutable_refusal()->set_subject(to_wire(subject));
  parts_.links.send(session.link, message);
  log_warning(
      fmt::format("refused {} {} of {}: {}", noun(subject), shown, session.describe(), cause));
}

std::string Sessions::bad_frame(std::string cause) const {
  ++parts_.health.bad_frames;
  return cause;
}

void Sessions::dismiss(LinkId link, const std::string& cause) {
  log_warning(fmt::format("refused {}: {}", sessions_.at(link).describe(), cause));
  parts_.links.send(link, refusal_message(cause));
  end(link);
  parts_.links.close(link);
}

void Sessions::end(LinkId link) {
  parts_.table.leave(link);
  parts_.commands.on_close(link);
  sessions_.erase(link);
}

}  // namespace poolwatch::agent
