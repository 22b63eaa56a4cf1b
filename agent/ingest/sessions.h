#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>

#include "agent/health.h"
#include "agent/ingest/command_channel.h"
#include "agent/ingest/pool_table.h"
#include "proto/framing.h"

namespace poolwatch::agent {

/// The agent's side of the wire protocol, for all links. It knows nothing of sockets.
class Sessions : public LinkListener {
 public:
  struct Parts {
    const Clock& clock;
    Links& links;
    PoolTable& table;
    CommandChannel& commands;
    Health& health;
    /// Told of each report that the table took. It must not block.
    std::function<void(const PoolTable::Update&)> on_update;
    std::function<void(const ProcessSnapshot&)> on_process;
  };

  Sessions(Parts parts, std::size_t max_clients)
      : parts_(std::move(parts)), max_clients_(max_clients) {}

  void on_open(LinkId link) override;
  void on_bytes(LinkId link, std::string_view bytes) override;
  void on_close(LinkId link) override;
  void on_tick() override;

 private:
  struct Session {
    LinkId link = 0;
    Instant opened_at;
    contract::FrameReader frames;
    /// Set by Hello.
    std::optional<ProcessKey> process;
    /// Hashes of the names that are refused at present, so that each is counted once.
    std::set<std::pair<Subject, std::size_t>> refused_pools;

    std::string describe() const;
  };

  /// These return why the session must end, if it must.
  std::optional<std::string> take_frame(Session& session, std::string_view frame);
  std::optional<std::string> take_hello(Session& session, const wire::Hello& hello);
  std::string bad_frame(std::string cause) const;

  void take_report(Session& session, wire::PoolReport& report);
  void refuse_pool(Session& session, Subject subject, const std::string& pool,
                   const std::string& cause, std::atomic<std::uint64_t>& counter) const;
  void dismiss(LinkId link, const std::string& cause);
  void end(LinkId link);

  const Parts parts_;
  const std::size_t max_clients_;
  std::map<LinkId, Session> sessions_;
};

}  // namespace poolwatch::agent
