#include "client/src/report/decode.h"

#include <algorithm>
#include <limits>
#include <protozero/pbf_reader.hpp>
#include <stdexcept>

namespace poolwatch::internal {
namespace {

using protozero::pbf_reader;

constexpr std::size_t kLongestReason = 1000;

// A field of another type than expected is an unknown field, as it is to protobuf.
constexpr std::uint32_t number_field(std::uint32_t field) {
  return protozero::tag_and_type(field, protozero::pbf_wire_type::varint);
}
constexpr std::uint32_t bytes_field(std::uint32_t field) {
  return protozero::tag_and_type(field, protozero::pbf_wire_type::length_delimited);
}

/// Calls `read` with each field's key. It returns false for a field that it has not read.
template <typename Read>
void read_fields(pbf_reader& message, Read read) {
  while (message.next()) {
    if (!read(message.tag_and_type())) message.skip();
  }
}

/// For read_fields(): stores a value, and says that the field was read.
template <typename To, typename From>
bool store(To& to, From&& value) {
  to = std::forward<From>(value);
  return true;
}

std::string read_name(pbf_reader& message) {
  std::string name = message.get_string();
  if (name.size() > contract::kMaxNameBytes) throw std::length_error("a name is too long");
  return name;
}

TimePoint read_time(pbf_reader& message) {
  const std::uint64_t latest = TimePoint::max().time_since_epoch().count();
  return TimePoint(std::chrono::nanoseconds(std::min(message.get_uint64(), latest)));
}

std::optional<contract::Subject> read_subject(pbf_reader& message) {
  const std::uint64_t number = message.get_uint64();
  if (number > static_cast<std::uint64_t>(contract::Subject::breaker)) return std::nullopt;
  return static_cast<contract::Subject>(number);
}

bool read_setting(pbf_reader message, Layer& layer) {
  std::string name;
  std::int64_t value = 0;
  read_fields(message, [&](std::uint32_t key) {
    if (key == bytes_field(1)) return store(name, read_name(message));
    return key == number_field(2) && store(value, message.get_int64());
  });
  if (const contract::SettingSpec* spec = contract::find_setting(name)) {
    return store(layer.values[spec->id], value);
  }
  return store(layer.unknown_setting, "\"" + name + "\"");
}

bool read_layer(pbf_reader message, std::vector<Layer>& layers) {
  if (layers.size() == contract::kMaxLayers) throw std::length_error("there are too many layers");
  Layer& layer = layers.emplace_back();
  read_fields(message, [&](std::uint32_t key) {
    if (key == bytes_field(1)) return store(layer.name, read_name(message));
    if (key == bytes_field(2)) return read_setting(message.get_message(), layer);
    if (key == number_field(3)) return store(layer.expires_at, read_time(message));
    if (key == bytes_field(6)) return store(layer.preset, read_name(message));
    return key == number_field(4) && store(layer.required, message.get_uint64() != 0);
  });
  return true;
}

LayersCommand read_set_layers(pbf_reader message) {
  LayersCommand command;
  read_fields(message, [&](std::uint32_t key) {
    if (key == bytes_field(1)) return read_layer(message.get_message(), command.layers);
    if (key == number_field(2)) return store(command.dry_run, message.get_uint64() != 0);
    if (key == number_field(4)) return store(command.status_only, message.get_uint64() != 0);
    return key == bytes_field(3) && store(command.source, read_name(message));
  });
  return command;
}

inspect::Request read_inspect(pbf_reader message) {
  inspect::Request request;
  read_fields(message, [&](std::uint32_t key) {
    if (key == number_field(2)) return store(request.most_threads, message.get_uint32());
    if (key == number_field(3)) return store(request.busiest, message.get_uint64() != 0);
    return key == number_field(1) &&
           store(request.profile_for, std::chrono::milliseconds(message.get_uint32()));
  });
  return request;
}

Command read_command(pbf_reader message) {
  Command command;
  read_fields(message, [&](std::uint32_t key) {
    if (key == number_field(1)) return store(command.id, message.get_uint64());
    if (key == bytes_field(2)) return store(command.pool, read_name(message));
    if (key == number_field(3)) return store(command.obey_until, read_time(message));
    if (key == number_field(4)) return store(command.subject, read_subject(message));
    if (key == bytes_field(11)) return store(command.inspect, read_inspect(message.get_message()));
    return key == bytes_field(10) &&
           store(command.set_layers, read_set_layers(message.get_message()));
  });
  return command;
}

Welcome read_welcome(pbf_reader message) {
  Welcome welcome;
  read_fields(message, [&](std::uint32_t key) {
    return key == number_field(1) && store(welcome.process_index, message.get_uint32());
  });
  return welcome;
}

Lease read_lease(pbf_reader message) {
  constexpr std::uint64_t kHighestLevel = std::numeric_limits<int>::max();
  Lease lease{.expires_at = {}};
  read_fields(message, [&](std::uint32_t key) {
    if (key == number_field(2)) return store(lease.expires_at, read_time(message));
    return key == number_field(1) &&
           store(lease.level, static_cast<int>(std::min(message.get_uint64(), kHighestLevel)));
  });
  return lease;
}

AgentRefusal read_refusal(pbf_reader message) {
  AgentRefusal refusal;
  read_fields(message, [&](std::uint32_t key) {
    if (key == bytes_field(1))
      return store(refusal.reason, message.get_string().substr(0, kLongestReason));
    if (key == number_field(3)) {
      return store(refusal.subject, read_subject(message).value_or(contract::Subject::pool));
    }
    return key == bytes_field(2) && store(refusal.pool, read_name(message));
  });
  return refusal;
}

}  // namespace

AgentMessage decode_agent_message(std::string_view bytes) {
  try {
    AgentMessage decoded;
    pbf_reader message(bytes.data(), bytes.size());
    read_fields(message, [&](std::uint32_t key) {
      if (key == bytes_field(1)) return store(decoded, read_welcome(message.get_message()));
      if (key == bytes_field(2)) return store(decoded, read_refusal(message.get_message()));
      if (key == bytes_field(4)) return store(decoded, read_lease(message.get_message()));
      return key == bytes_field(3) && store(decoded, read_command(message.get_message()));
    });
    return decoded;
  } catch (const protozero::exception& error) {
    return Malformed{error.what()};
  } catch (const std::length_error& error) {
    return Malformed{error.what()};
  }
}

}  // namespace poolwatch::internal
