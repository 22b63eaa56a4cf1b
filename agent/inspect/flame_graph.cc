#include "agent/inspect/flame_graph.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <vector>

#include "agent/safe_text.h"

namespace poolwatch::agent {
namespace {

constexpr double kGraphWidth = 1200;
constexpr double kGraphMargin = 12;
constexpr double kGraphTop = 64;
constexpr double kRowHeight = 18;
constexpr double kLetterWidth = 6.7;
constexpr double kThinnestBox = 0.2;
constexpr std::size_t kMostRows = 400;

constexpr const char* kGraphStyle = R"(
text { font: 11px ui-monospace, "DejaVu Sans Mono", Menlo, monospace; fill: #1b1f24 }
.heading { font: 600 16px system-ui, sans-serif }
.caption { font: 12px system-ui, sans-serif; fill: #4d5560 }
.box { cursor: pointer }
.box rect { stroke: #fff; stroke-width: 0.7 }
.box:hover rect { stroke: #1b1f24 }
)";

// Constant text. A box is an inner <svg>, which clips its label at any width.
constexpr const char* kZoomScript = R"(
const boxes = [...document.querySelectorAll(".box")].map((box) => ({
  box, x: box.x.baseVal.value, width: box.width.baseVal.value}));
for (const chosen of boxes) chosen.box.addEventListener("click", () => {
  const all = boxes[0], scale = all.width / chosen.width;
  for (const {box, x, width} of boxes) {
    const left = Math.max(x - chosen.x, 0) * scale;
    const shown = Math.max(Math.min(x + width - chosen.x, chosen.width) * scale - left, 0);
    box.setAttribute("x", all.x + left);
    box.setAttribute("width", shown);
    box.querySelector("text").textContent = shown < 24 ? "" : box.dataset.name;
  }
});
)";

/// The frames, outermost first, and then the state. A stack without frames is its note.
std::vector<std::string> path_of(const Json::Value& stack) {
  std::vector<std::string> path;
  for (const Json::Value& frame : stack["frames"]) path.push_back(printable(frame.asString()));
  const std::string note = printable(stack["note"].asString());
  if (!note.empty()) path.insert(path.begin(), "[" + note + "]");
  if (!stack["frames"].empty()) path.push_back("[" + printable(stack["state"].asString()) + "]");
  return path;
}

/// The text is printable already, which leaves two characters that XML has no form for.
std::string xml_text(std::string_view text) {
  std::string escaped;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const std::string_view next = text.substr(at, 3);
    if (next == "\uFFFE" || next == "\uFFFF") {
      escaped += "\uFFFD";
      at += 2;
    } else if (std::string_view("&<>\"'").contains(text[at])) {
      escaped += fmt::format("&#{};", static_cast<int>(text[at]));
    } else {
      escaped += text[at];
    }
  }
  return escaped;
}

/// The end of a name says more than its namespaces.
std::string fitted_label(const std::string& name, double width) {
  const auto room = static_cast<std::size_t>(std::max(width - 6, 0.0) / kLetterWidth);
  if (name.size() <= room) return name;
  if (room < 4) return "";
  std::size_t start = name.size() - (room - 1);
  while (start < name.size() && (name[start] & 0xc0) == 0x80) ++start;
  return "\u2026" + name.substr(start);
}

/// From blue for blocked to orange for running, through a neutral.
std::string box_colour(double running_share) {
  const double lean = 2 * running_share - 1;
  const auto mix = [lean](int blocked, int neutral, int running) {
    return static_cast<int>(neutral + (lean < 0 ? neutral - blocked : running - neutral) * lean);
  };
  return fmt::format("#{:02x}{:02x}{:02x}", mix(140, 226, 250), mix(188, 222, 160),
                     mix(240, 214, 90));
}

struct FlameNode {
  double seconds = 0;
  double running_seconds = 0;
  double blocked_seconds = 0;
  std::map<std::string, FlameNode> callees;
};

class FlamePainter {
 public:
  explicit FlamePainter(const FlameNode& root)
      : total_(root.seconds), scale_((kGraphWidth - 2 * kGraphMargin) / root.seconds) {
    if (total_ > 0) paint("all", root, kGraphMargin, 0);
  }

  /// The boxes stand on y = 0.
  const std::string& boxes() const { return boxes_; }
  double height() const { return static_cast<double>(rows_) * kRowHeight; }

 private:
  void paint(const std::string& name, const FlameNode& node, double x, std::size_t row) {
    const double width = node.seconds * scale_;
    if (width < kThinnestBox) return;
    rows_ = std::max(rows_, row + 1);
    const double known = node.running_seconds + node.blocked_seconds;
    boxes_ += fmt::format(
        R"(<svg class="box" x="{:.3f}" y="{}" width="{:.3f}" height="{}" data-name="{}">)"
        R"(<title>{}&#10;{:.2f} thread-seconds, {:.1f}% of all; running for {:.0f}% of that</title>)"
        R"(<rect width="100%" height="100%" fill="{}"/><text x="3" y="13">{}</text></svg>)"
        "\n",
        x, -static_cast<double>(row + 1) * kRowHeight, width, kRowHeight, xml_text(name),
        xml_text(name), node.seconds, 100 * node.seconds / total_,
        100 * node.running_seconds / node.seconds,
        box_colour(known > 0 ? node.running_seconds / known : 0.5),
        xml_text(fitted_label(name, width)));
    for (const auto& [callee_name, callee] : node.callees) {
      paint(callee_name, callee, x, row + 1);
      x += callee.seconds * scale_;
    }
  }

  const double total_;
  const double scale_;
  std::size_t rows_ = 0;
  std::string boxes_;
};

FlameNode flame_tree(const Json::Value& stacks) {
  FlameNode root;
  for (const Json::Value& stack : stacks) {
    const double seconds = stack["thread_seconds"].asDouble();
    const std::string state = stack["state"].asString();
    const std::vector<std::string> path = path_of(stack);
    FlameNode* node = &root;
    for (std::size_t row = 0;; node = &node->callees[path[row++]]) {
      node->seconds += seconds;
      if (state == "running") node->running_seconds += seconds;
      if (state == "blocked") node->blocked_seconds += seconds;
      if (row == std::min(path.size(), kMostRows)) break;
    }
  }
  return root;
}

std::string graph_caption(const Json::Value& profile, const FlameNode& root) {
  const double seconds = profile["seconds"].asDouble();
  std::string caption = root.seconds > 0
                            ? fmt::format(
                                  "Wall-clock time in tasks over {:.1f} s: {:.1f} threads busy on "
                                  "average. Click to zoom.",
                                  seconds, root.seconds / seconds)
                            : fmt::format("No thread was seen in a task in {:.1f} s.", seconds);
  const auto silent = std::count_if(profile["processes"].begin(), profile["processes"].end(),
                                    [](const Json::Value& one) { return one.isMember("error"); });
  if (silent > 0) caption += fmt::format(" Processes left out, for want of an answer: {}.", silent);
  return caption;
}

}  // namespace

std::string folded_stacks(const Json::Value& profile) {
  std::string text;
  for (const Json::Value& stack : profile["stacks"]) {
    std::string line;
    for (std::string& frame : path_of(stack)) {
      std::replace(frame.begin(), frame.end(), ';', ':');
      line.append(line.empty() ? "" : ";").append(frame);
    }
    text += fmt::format("{} {:.0f}\n", line, 1000 * stack["thread_seconds"].asDouble());
  }
  return text;
}

std::string flame_graph(const Json::Value& profile) {
  const FlameNode root = flame_tree(profile["stacks"]);
  const FlamePainter painter(root);
  const std::string heading =
      xml_text(printable(profile["pool"].asString() + " in " + profile["application"].asString()));
  const double floor = kGraphTop + painter.height();
  return fmt::format(
      R"svg(<?xml version="1.0" encoding="UTF-8"?>
<svg xmlns="http://www.w3.org/2000/svg" width="{0}" height="{1}" viewBox="0 0 {0} {1}">
<title>{2}</title>
<style>{3}</style>
<rect width="100%" height="100%" fill="#fff"/>
<text class="heading" x="12" y="26">{2}</text>
<text class="caption" x="12" y="46">{4}</text>
<rect x="1036" y="36" width="12" height="12" fill="{5}"/>
<text class="caption" x="1052" y="46">running</text>
<rect x="1116" y="36" width="12" height="12" fill="{6}"/>
<text class="caption" x="1132" y="46">blocked</text>
<g transform="translate(0 {7})">
{8}</g>
<script><![CDATA[{9}]]></script>
</svg>
)svg",
      kGraphWidth, floor + kGraphMargin, heading, kGraphStyle, graph_caption(profile, root),
      box_colour(1), box_colour(0), floor, painter.boxes(), kZoomScript);
}

}  // namespace poolwatch::agent
