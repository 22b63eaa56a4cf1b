// Builds the project in consumer/ in each way that a user may take the client, and runs it.
#include <gtest/gtest.h>

#include "tests/support/running_agent.h"

namespace poolwatch::test {
namespace {

namespace fs = std::filesystem;

class Package : public testing::Test {
 protected:
  static std::string must_run(const Arguments& command, const Environment& environment = {}) {
    const Outcome outcome = run(command, environment);
    if (!outcome.ok()) {
      throw std::runtime_error(testing::PrintToString(command) + ": " +
                               testing::PrintToString(outcome));
    }
    return outcome.out;
  }

  static void build(const std::string& source, const std::string& binary, const char* target,
                    Arguments options) {
    options.insert(options.begin(), {POOLWATCH_CMAKE, "-S", source, "-B", binary, "-GNinja"});
    must_run(options);
    must_run({POOLWATCH_CMAKE, "--build", binary, "-j", "2", "--target", target});
  }

  // The installed tree is moved before it is used, as a tarball's would be.
  void install(const std::string& binary = POOLWATCH_BUILD_DIR) const {
    must_run({POOLWATCH_CMAKE, "--install", binary, "--prefix", directory / "staging"});
    fs::rename(directory / "staging", prefix);
  }

  void build_consumer(const char* target, Arguments options = {}) const {
    options.push_back("-DCMAKE_PREFIX_PATH=" + prefix);
    build(POOLWATCH_SOURCE_DIR "/tests/package/consumer", consumer, target, options);
  }

  static void expect_tasks_reported(int count, const Arguments& command, AgentLaunch launch = {}) {
    const RunningAgent agent(std::move(launch));
    must_run(command, agent.client_environment("consumer"));
    EXPECT_EQ(agent.await("threadpool_completed_tasks_total", {{"pool", "settle"}}, count), count);
  }

  // The program ends only when its pool has been resized.
  static void expect_main_job(const std::string& program, AgentLaunch launch = {}) {
    const RunningAgent agent(std::move(launch));
    ChildProcess application({program, "--until-resized"}, agent.client_environment("consumer"));
    ASSERT_EQ(agent.await("threadpool_queue_size", {{"pool", "orders"}}, 2), 2);
    EXPECT_EQ(agent.scrape().sum("threadpool_completed_tasks_total", {{"pool", "settle"}}), 100);

    const Outcome resize = agent.cli({"resize", "orders", "--max", "4"});
    ASSERT_TRUE(resize.ok()) << resize;
    EXPECT_EQ(application.read_line(), "4 tasks ran at once");
    EXPECT_TRUE(application.wait().ok());
  }

  void expect_plugin_to_load_and_unload() const {
    build_consumer("plugin_host");
    expect_tasks_reported(200, {consumer + "/plugin_host", consumer + "/libplugin.so"});
  }

  std::string installed(const std::string& file_name) const {
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(prefix)) {
      if (entry.path().filename() == file_name) return entry.path();
    }
    throw std::runtime_error(file_name + " is not installed");
  }

  TempDir directory;
  std::string prefix = directory / "prefix";
  std::string consumer = directory / "consumer";
};

TEST_F(Package, FindPackageGivesAClientThatReportsToTheInstalledAgent) {
  install();
  build_consumer("application");

  expect_main_job(consumer + "/application", {.program = prefix + "/bin/poolwatch"});
}

TEST_F(Package, TheTarballWorksWithPkgConfig) {
  must_run({POOLWATCH_CPACK, "--config", std::string(POOLWATCH_BUILD_DIR) + "/CPackConfig.cmake",
            "-G", "TGZ", "-B", directory.path()});
  fs::create_directory(prefix);
  must_run({"sh", "-c", R"(tar -xf "$0"/poolwatch-*.tar.gz -C "$1" --strip-components=1)",
            directory.path(), prefix});
  must_run({"sh", "-c",
            R"(flags=$(pkg-config --cflags --libs poolwatch) &&
               c++ -std=c++23 "$0"/application.cc "$0"/work.cc -o "$1" $flags)",
            std::string(POOLWATCH_SOURCE_DIR) + "/tests/package/consumer", consumer},
           {{"PKG_CONFIG_PATH", fs::path(installed("poolwatch.pc")).parent_path()}});

  expect_main_job(consumer, {.program = prefix + "/bin/poolwatch"});
}

TEST_F(Package, TheHeadersAreCleanUnderClang) {
  POOLWATCH_NEEDS_PROGRAM("clang++-22");
  install();
  build_consumer("application", {"-DCMAKE_CXX_COMPILER=clang++-22",
                                 "-DCMAKE_CXX_FLAGS=--gcc-install-dir=" POOLWATCH_GCC_DIR});

  expect_tasks_reported(100, {consumer + "/application"});
}

TEST_F(Package, TheStaticLibraryWorksInAPluginThatIsUnloaded) {
  install();

  expect_plugin_to_load_and_unload();
}

TEST_F(Package, LivesBesideTheApplicationsOwnProtobuf) {
  install();
  build_consumer("with_protobuf");

  expect_tasks_reported(100, {consumer + "/with_protobuf"});
  const std::string symbols = must_run({"nm", "--demangle", installed("libpoolwatch_client.a")});
  EXPECT_NE(symbols.find("poolwatch::Executor::"), std::string::npos);
  EXPECT_EQ(symbols.find("google::protobuf"), std::string::npos);
}

TEST_F(Package, TheSharedLibraryWorksAndExportsNoOtherLibrary) {
  build(POOLWATCH_SOURCE_DIR, directory / "shared", "all",
        {"-DBUILD_SHARED_LIBS=ON", "-DPOOLWATCH_BUILD_AGENT=OFF", "-DCMAKE_BUILD_TYPE=None"});
  install(directory / "shared");
  fs::remove_all(directory / "shared");
  build_consumer("application");

  expect_tasks_reported(100, {consumer + "/application"});
  expect_plugin_to_load_and_unload();
  const std::string symbols =
      must_run({"nm", "--dynamic", "--demangle", installed("libpoolwatch_client.so")});
  EXPECT_NE(symbols.find("poolwatch::Executor::"), std::string::npos);
  EXPECT_EQ(symbols.find("google::protobuf"), std::string::npos);
  EXPECT_EQ(symbols.find("protozero::"), std::string::npos);
}

TEST_F(Package, FetchContentBuildsOnlyTheClient) {
  // A repository of the files as they are now, and of only those that the client should need.
  const fs::path repository = directory / "repository";
  fs::create_directory(repository);
  for (const char* part : {"CMakeLists.txt", "cmake", "client", "proto"}) {
    fs::copy(fs::path(POOLWATCH_SOURCE_DIR) / part, repository / part, fs::copy_options::recursive);
  }
  const Environment no_user_settings = {{"GIT_CONFIG_GLOBAL", "/dev/null"}};
  must_run({"git", "-C", repository, "init", "--initial-branch=main"}, no_user_settings);
  must_run({"git", "-C", repository, "add", "."}, no_user_settings);
  must_run({"git", "-C", repository, "-c", "user.name=test", "-c", "user.email=test@example.com",
            "commit", "--message=Snapshot"},
           no_user_settings);

  build_consumer("all", {"-DPOOLWATCH_GIT_URL=file://" + repository.string(),
                         "-DCMAKE_DISABLE_FIND_PACKAGE_Protobuf=ON"});

  expect_main_job(consumer + "/application");
}

}  // namespace
}  // namespace poolwatch::test
