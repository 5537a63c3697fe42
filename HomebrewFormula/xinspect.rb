# This folder's name makes the repository a tap. docs/packages.md says how to install from it, and what has been tested.
class Xinspect < Formula
  desc "Symbolizer and linker diagnostics for Mach-O, ELF and PE"
  # The tap's own clone is the source.
  head "file://#{File.dirname(__dir__)}", using: :git, branch: "main"

  depends_on "cli11" => :build
  depends_on "cmake" => :build
  depends_on "fmt" => :build
  depends_on "llvm" => :build
  depends_on "nlohmann-json" => :build
  depends_on "capstone"
  depends_on "dwarfutils"
  depends_on "libarchive"
  depends_on "libdeflate"
  depends_on "libyaml"
  depends_on "lz4"
  depends_on "xz"
  depends_on "zstd"

  uses_from_macos "curl"

  on_linux do
    depends_on "openssl@3"
  end

  def install
    system "cmake", "-S", ".", "-B", "build", "-DBUILD_TESTING=OFF",
           "-DLLVM_DEMANGLE_LIBRARY=#{Formula["llvm"].opt_lib}/libLLVMDemangle.a",
           "-DARCHIVE_INCLUDE_DIR=#{Formula["libarchive"].opt_include}", *std_cmake_args
    system "cmake", "--build", "build"
    system "cmake", "--install", "build"
    zsh_completion.install share/"zsh/vendor-completions/_xinspect"
    pkgshare.install "testdata/formats/elf-zstd"

    # These are built in, so their notices must stay when they are uninstalled.
    %w[cli11 fmt llvm nlohmann-json].each do |name|
      (doc/"licenses"/name).mkpath
      cp Formula[name].opt_prefix.glob("LICENSE*"), doc/"licenses"/name
    end
  end

  test do
    assert_match "util.h:2", shell_output("#{bin}/xinspect symbolize #{pkgshare}/elf-zstd greet+4")
    assert_match "hello.c", shell_output("#{bin}/xinspect dwarf #{pkgshare}/elf-zstd")
  end
end
