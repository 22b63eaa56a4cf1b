#include "agent/cli/listing.h"

#include <fmt/format.h>

#include "agent/cli/api_client.h"
#include "agent/console/history.h"
#include "agent/safe_text.h"

namespace poolwatch::agent {
namespace {

std::string layer_note(const Json::Value& layer) {
  std::string values;
  for (const std::string& name : layer["settings"].getMemberNames()) {
    values += fmt::format("{}{} {}", values.empty() ? "" : ", ", name,
                          layer["settings"][name].asString());
  }
  const std::string preset =
      layer.isMember("preset") ? fmt::format(" (preset {})", layer["preset"].asString()) : "";
  std::string note = fmt::format("{} layer{} sets {}", layer["name"].asString(), preset, values);
  if (layer.isMember("refusal")) return note + ", but is left out: " + layer["refusal"].asString();
  // The other layers may be leases, which the agent renews: their expiry is not their end.
  if (layer.isMember("expires_in") && (layer["name"] == "manual" || layer["name"] == "policy")) {
    return note + " for another " + layer["expires_in"].asString();
  }
  return note;
}

std::vector<std::string> all_notes(const Json::Value& item, const Listing& listing) {
  std::vector<std::string> notes = listing.notes(item);
  const Json::Value& age = item["stats"]["report_age_seconds"];
  if (age.asDouble() >= to_seconds(kStaleReport)) {
    notes.insert(notes.begin(),
                 fmt::format("no report for {}; is the process frozen?", seconds_cell(age)));
  }
  for (const Json::Value& layer : item["layers"]) notes.push_back(layer_note(layer));
  return notes;
}

void show_listing(const Json::Value& items, const Listing& listing, std::ostream& out) {
  if (items.empty()) {
    out << "No " << plural(listing.subject)
        << ". One appears when an application that uses this agent's socket creates it.\n";
    return;
  }
  std::vector<TableRow> rows = {listing.header};
  std::string notes;
  for (const Json::Value& item : items) {
    rows.push_back(listing.row(item));
    for (const std::string& note : all_notes(item, listing)) {
      notes += printable(fmt::format(
                   "{} ({} process {}): {}", item[noun(listing.subject)].asString(),
                   item["application"].asString(), item["process_index"].asString(), note)) +
               "\n";
    }
  }
  print_table(std::move(rows), out);
  if (!notes.empty()) out << '\n' << notes;
}

void show_listing_as_tsv(const Json::Value& items, const Listing& listing, std::ostream& out) {
  std::vector<TableRow> rows = {listing.header};
  rows.back().emplace_back("NOTES");
  for (const Json::Value& item : items) {
    rows.emplace_back(listing.row(item))
        .push_back(fmt::format("{}", fmt::join(all_notes(item, listing), "; ")));
  }
  print_tsv(rows, out);
}

}  // namespace

Result<> run_listing(const Invocation& invocation, const Listing& listing) {
  const char* list = plural(listing.subject);
  const std::string path = fmt::format("/api/v1/{}{}", list, invocation.has("NAME") ? "/NAME" : "");
  return call_api(invocation, "GET", path, {}, [&](const Json::Value& answer) {
    const auto show = invocation.has("--tsv") ? show_listing_as_tsv : show_listing;
    show(answer[list], listing, invocation.out);
  });
}

}  // namespace poolwatch::agent
