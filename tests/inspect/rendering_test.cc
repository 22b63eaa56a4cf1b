#include <gtest/gtest.h>

#include <cmath>

#include "agent/inspect/flame_graph.h"
#include "agent/inspect/inspection_json.h"
#include "agent/inspect/short_name.h"
#include "agent/json.h"

namespace poolwatch::agent {
namespace {

TEST(ShortName, KeepsWhatTellsFunctionsApart) {
  const std::pair<const char*, const char*> cases[] = {
      {"poll", "poll"},
      {"void shop::Cart<int>::add<std::pair<a, b> >(Item const&) const &", "shop::Cart<>::add<>"},
      {"(anonymous namespace)::settle(int) [clone .cold]", "settle"},
      {"shop::name[abi:cxx11]()", "shop::name"},
      {"main::{lambda(int)#2}::operator()(int) const", "main::{lambda#2}::operator()"},
      {"A::f() const::{lambda()#1}::operator()() const", "A::f::{lambda#1}::operator()"},
      {"std::ostream& operator<< <char>(std::ostream&, int)", "operator<<<>"},
      {"Handle::operator bool() const", "Handle::operator bool"},
      {"operator new(unsigned long)", "operator new"},
      {"std::enable_if<(1)>(2), void>::type run<&A::operator>()>()", "run<>"},
      {"shop::cooperator_id(int)", "shop::cooperator_id"},
      {"std::_Function_handler<void (), shop::Cart<int>::pay(a, b)::{lambda()#1}>::_M_invoke(int)",
       "std::_Function_handler<shop::Cart<>::pay::{lambda#1}>::_M_invoke"},
      {"Cut<std::vector<int, std::alloc", "Cut<>"}};
  for (const auto& [whole, expected] : cases) EXPECT_EQ(short_name(whole), expected) << whole;
}

wire::Inspection one_stack(const std::string& function) {
  wire::Inspection found;
  found.add_places()->add_functions()->set_name(function);
  found.add_groups()->add_places(0);
  found.mutable_groups(0)->set_count(25);
  found.mutable_groups(0)->set_state(wire::Inspection::BLOCKED);
  found.set_rounds(50);
  found.set_seconds(1);
  return found;
}

ProcessInspection from_a_process(const wire::Inspection& found) {
  return {std::make_shared<PoolSnapshot>(), read_inspection(found.SerializeAsString())};
}

TEST(Inspection, ThatPointsOutsideItselfIsRefused) {
  wire::Inspection bad_place = one_stack("f");
  bad_place.mutable_groups(0)->add_places(1);
  wire::Inspection bad_module = one_stack("f");
  bad_module.mutable_places(0)->set_module(0);
  wire::Inspection bad_time = one_stack("f");
  bad_time.mutable_groups(0)->add_tasks()->set_age_seconds(std::nan(""));

  EXPECT_TRUE(from_a_process(one_stack("f")).found);
  for (const auto& bad : {bad_place, bad_module, bad_time}) EXPECT_FALSE(from_a_process(bad).found);
  EXPECT_FALSE(read_inspection("\xff"));
}

TEST(FoldedStacks, AddUpProcessesByTimeAndKeepTheirSeparators) {
  wire::Inspection slower = one_stack("a;b\n");
  slower.set_rounds(25);

  const Json::Value profile =
      profile_json({from_a_process(one_stack("a;b\n")), from_a_process(slower)});

  EXPECT_EQ(folded_stacks(profile), "a:b\\x0a;[blocked] 1500\n");
}

TEST(Inspection, OfManyDeepStacksWithLongNamesGivesABoundedAnswer) {
  wire::Inspection found = one_stack(std::string(1000, 'f'));
  for (int i = 0; i < 127; ++i) found.mutable_groups(0)->add_places(0);
  for (int i = 0; i < 1000; ++i) *found.add_groups() = found.groups(0);

  const Json::Value body = stacks_json({from_a_process(found)}, StackOrder::commonest);

  const Json::Value& groups = body["processes"][0]["groups"];
  EXPECT_EQ(groups[0]["frames"].size(), 128U);
  EXPECT_EQ(groups[1000]["note"], "frames are left out: the answer would be too large");
  EXPECT_LT(to_line(body).size(), std::size_t{16} << 20);
}

}  // namespace
}  // namespace poolwatch::agent
