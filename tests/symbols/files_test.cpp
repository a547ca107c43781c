#include <unistd.h>

#include "tests/symbols/recorded.hpp"

namespace streamjam::testing {
namespace {

/// Works on a copy of the optimized program, which is called "copy".
class ModuleFile : public ::testing::Test {
 protected:
  void SetUp() override {
    std::filesystem::create_directories(folder_);
    std::filesystem::copy_file(stack_program("optimized"), copy());
  }
  void TearDown() override { std::filesystem::remove_all(folder_); }

  [[nodiscard]] std::string copy() const { return folder_ / "copy"; }
  void run(const std::string& command) const { output_of(text("cd '{}' && {}", folder_.string(), command)); }

  /// What the original prints, as if the copy had printed it.
  [[nodiscard]] std::vector<CodeAddress> addresses(const std::string& mode) const {
    auto printed = addresses_from(stack_program("optimized"), mode);
    for (CodeAddress& address : printed) {
      if (address.module.ends_with("/optimized")) address.module = copy();
    }
    return printed;
  }
  [[nodiscard]] Location locate(const std::string& mode = "inlined") const {
    return Symbols().locate({.call = "print_stack", .frames = addresses(mode)});
  }

  void expect_only_offsets() const {
    const Location found = locate();
    EXPECT_EQ(found.function, text("{:#x}", addresses("inlined").at(0).address));
    EXPECT_EQ(found.file, copy());
    EXPECT_EQ(found.line, 0);
    EXPECT_THAT(functions_of(found), ElementsAre(StartsWith("0x"), StartsWith("0x")));
    EXPECT_EQ(Symbols().variable_at(addresses("variables").at(0)), "");
  }

 private:
  std::filesystem::path folder_ = std::filesystem::path(::testing::TempDir()) / text("streamjam-symbols-{}", getpid());
};

TEST_F(ModuleFile, WithoutDwarfHasTheNamesOfItsSymbols) {
  run("strip --strip-debug copy");
  EXPECT_THAT(functions_of(locate()), ElementsAre("app::serve", "main"));
  EXPECT_EQ(locate().file, copy());
  EXPECT_EQ(locate("thread").function, "lambda in app::in_thread");
  EXPECT_EQ(Symbols().function_at(addresses("callbacks").at(0)).function, "lambda in app::print_callbacks");
  EXPECT_EQ(Symbols().variable_at(addresses("variables").at(0)), "app::pool+8");
}

TEST_F(ModuleFile, NeedsNoTableOfRanges) {
  run("objcopy --remove-section .debug_aranges copy");
  EXPECT_EQ(locate().line, line_marked("drain"));
}

TEST_F(ModuleFile, IsCompletedByItsDebugFileAndByNoOther) {
  run("objcopy --only-keep-debug copy copy.debug && strip copy && objcopy --add-gnu-debuglink=copy.debug copy");
  EXPECT_EQ(locate().line, line_marked("drain"));
  run("mkdir .debug && mv copy.debug .debug && mkfifo copy.debug");
  EXPECT_EQ(Symbols().variable_at(addresses("variables").at(0)), "app::pool.m");
  run(text("objcopy --only-keep-debug '{}' .debug/copy.debug", stack_program("plain")));
  expect_only_offsets();
}

TEST_F(ModuleFile, WithoutABuildIdKnowsItsDebugFileByItsChecksum) {
  run("objcopy --remove-section .note.gnu.build-id copy && objcopy --only-keep-debug copy copy.debug && "
      "strip copy && objcopy --add-gnu-debuglink=copy.debug copy");
  EXPECT_EQ(locate().line, line_marked("drain"));
  run("echo >> copy.debug");
  expect_only_offsets();
}

TEST_F(ModuleFile, ThatCannotBeReadGivesOffsets) {
  for (const char* damage : {"strip copy", "truncate -s 9000 copy", "truncate -s 70 copy", "truncate -s 0 copy",
                             "echo words > copy", "rm copy", "mkfifo copy", "rm copy && mkdir copy"}) {
    SCOPED_TRACE(damage);
    run(damage);
    expect_only_offsets();
  }
  EXPECT_EQ(Symbols().base_of(copy()), std::nullopt);
}

TEST(ModuleBase, IsTheAddressOfItsFirstByte) {
  EXPECT_EQ(Symbols().base_of(stack_program("optimized")), 0);
  EXPECT_GT(Symbols().base_of(stack_program("dwarf4")), 0);
}

TEST(CodeInNoFile, HasItsAddressForAName) {
  EXPECT_THAT(Symbols().locate({.frames = {{"", 0x1234}}}).stack, ElementsAre(StackFrame{.function = "0x1234"}));
  EXPECT_THAT(Symbols().locate({}).stack, IsEmpty());
}

}  // namespace
}  // namespace streamjam::testing
