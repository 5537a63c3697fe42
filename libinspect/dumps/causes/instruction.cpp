#include "dumps/causes/instruction.h"

#include <capstone/capstone.h>

#include <atomic>
#include <memory>
#include <mutex>

#include "support/error.h"
#include "support/name_set.h"
#include "support/shared_library.h"
#include "support/text.h"

namespace inspect {
namespace {

// Capstone's records change with its major version, so only that of its header will do.
#define INSPECT_TEXT_OF(number) #number
#define INSPECT_CAPSTONE_FILES(major)                                                                          \
  {"libcapstone.so." INSPECT_TEXT_OF(major), "/opt/homebrew/lib/libcapstone." INSPECT_TEXT_OF(major) ".dylib", \
   "/usr/local/lib/libcapstone." INSPECT_TEXT_OF(major) ".dylib", "libcapstone.dll"}

std::optional<std::pair<cs_arch, cs_mode>> capstone_mode(const InstructionSite& site) {
  const bool is_64 = site.arch.word_size() == 8;
  switch (site.arch.cpu()) {
    case Cpu::x86: return std::pair(CS_ARCH_X86, CS_MODE_32);
    case Cpu::x86_64: return std::pair(CS_ARCH_X86, CS_MODE_64);
    case Cpu::arm: return std::pair(CS_ARCH_ARM, site.is_thumb ? CS_MODE_THUMB : CS_MODE_ARM);
    case Cpu::arm64: return std::pair(CS_ARCH_ARM64, CS_MODE_ARM);
    case Cpu::ppc: return is_64 ? std::optional(std::pair(CS_ARCH_PPC, CS_MODE_64)) : std::nullopt;
    case Cpu::s390: return std::pair(CS_ARCH_SYSZ, CS_MODE_BIG_ENDIAN);
#if CS_API_MAJOR >= 5
    case Cpu::riscv:
      return std::pair(CS_ARCH_RISCV,
                       static_cast<cs_mode>((is_64 ? CS_MODE_RISCV64 : CS_MODE_RISCV32) | CS_MODE_RISCVC));
#endif
    default: return std::nullopt;
  }
}

/// Capstone's own marks are wrong for many stores and comparisons, so this goes by the mnemonic. Only a first operand
/// is written, and the processor reports one that is read and then written as a write.
Access x86_access(std::string_view mnemonic, bool is_first) {
  static constexpr auto writes = name_set(
      starting("mov"), starting("vmov"), starting("kmov"), starting("vpmov"), starting("stos"), starting("set"),
      starting("fst"), starting("fist"), starting("fnst"), starting("pextr"), starting("vpextr"), starting("vextract"),
      starting("cmpxchg"), starting("xsave"), starting("fxsave"), "extractps", "stmxcsr", "add", "adc", "sub", "sbb",
      "and", "or", "xor", "inc", "dec", "neg", "not", "xchg", "xadd", "shl", "sal", "shr", "sar", "rol", "ror", "rcl",
      "rcr", "shld", "shrd", "bts", "btr", "btc", "pop");
  static constexpr auto reads = name_set("cmp", starting("cmps"), "test", "bt", "push", "call", "jmp", "mul", "imul",
                                         "div", "idiv", starting("fld"), "fild", "ldmxcsr");
  if (!is_first) return mnemonic == "xchg" ? Access::write : Access::read;
  if (is_among(mnemonic, writes)) return Access::write;
  return is_among(mnemonic, reads) ? Access::read : Access::unknown;
}

/// Arm and PowerPC name their loads and stores alike.
Access load_store_access(std::string_view mnemonic) {
  if (is_among(mnemonic, {starting("st"), starting("vst"), starting("push"), starting("vpush")})) return Access::write;
  // These change the memory that they load from.
  if (is_among(mnemonic, {starting("ldadd"), starting("ldclr"), starting("ldeor"), starting("ldset"), starting("ldsm"),
                          starting("ldum"), starting("cas"), starting("swp")})) {
    return Access::write;
  }
  return is_among(mnemonic, {starting("ld"), starting("vld"), starting("pop"), starting("vpop"), starting("lw"),
                             starting("lb"), starting("lh"), starting("lf"), starting("lv"), starting("lx")})
             ? Access::read
             : Access::unknown;
}

class Disassembler {
 public:
  Disassembler(const InstructionSite& site, cs_arch arch, cs_mode mode)
      : site_(site), library_(SharedLibrary::first_of(INSPECT_CAPSTONE_FILES(CS_API_MAJOR), "no Capstone")) {
    if (INSPECT_FUNCTION_IN(library_, cs_open)(arch, mode, &handle_) != CS_ERR_OK) fail("Capstone lacks the processor");
  }
  Disassembler(const Disassembler&) = delete;
  ~Disassembler() { close_(&handle_); }

  std::optional<Instruction> decode() const {
    constexpr size_t longest_instruction = 15;
    INSPECT_FUNCTION_IN(library_, cs_option)(handle_, CS_OPT_DETAIL, CS_OPT_ON);
    const auto release = [free = INSPECT_FUNCTION_IN(library_, cs_free)](cs_insn* item) { free(item, 1); };
    cs_insn* decoded = nullptr;
    if (INSPECT_FUNCTION_IN(library_, cs_disasm)(handle_, site_.code.data(),
                                                 std::min(site_.code.size(), longest_instruction), site_.address, 1,
                                                 &decoded) != 1) {
      return std::nullopt;
    }
    const std::unique_ptr<cs_insn, decltype(release)> owner(decoded, release);
    Instruction instruction{.text = std::string(trim(fmt::format("{} {}", decoded->mnemonic, decoded->op_str)))};
    // A prefix such as `lock` or `rep` comes with the mnemonic.
    const std::string_view prefixed = decoded->mnemonic;
    const std::string_view mnemonic = prefixed.substr(prefixed.rfind(' ') + 1);
    const Cpu cpu = site_.arch.cpu();
    if (cpu == Cpu::x86 || cpu == Cpu::x86_64) {
      add_x86_uses(*decoded, mnemonic, instruction.uses);
    } else if (const Access access = load_store_access(mnemonic); access != Access::unknown) {
      instruction.uses.push_back({cpu == Cpu::arm64 ? arm64_address(decoded->detail->arm64) : std::nullopt, access});
    } else if (cpu != Cpu::arm64 || mnemonic == "dc") {
      instruction.uses.emplace_back();
    }
    return instruction;
  }

 private:
  /// 0 where an operand has no register.
  std::optional<u64> value_of(unsigned capstone_register) const {
    if (capstone_register == 0) return 0;
    const char* name = INSPECT_FUNCTION_IN(library_, cs_reg_name)(handle_, capstone_register);
    return name != nullptr ? site_.find_register(name) : std::nullopt;
  }

  std::optional<u64> x86_address(const x86_op_mem& operand, u64 next_instruction) const {
    const std::optional<u64> base = operand.base == X86_REG_RIP ? next_instruction : value_of(operand.base);
    const std::optional<u64> index = value_of(operand.index);
    if (!base || !index || operand.segment == X86_REG_FS || operand.segment == X86_REG_GS) return std::nullopt;
    const u64 address = *base + *index * static_cast<u64>(operand.scale) + static_cast<u64>(operand.disp);
    return site_.arch.cpu() == Cpu::x86 ? static_cast<u32>(address) : address;
  }

  void add_x86_uses(const cs_insn& decoded, std::string_view mnemonic, std::vector<MemoryUse>& uses) const {
    if (is_among(mnemonic, {"lea", "nop", starting("prefetch")})) return;
    const cs_x86& detail = decoded.detail->x86;
    for (size_t index = 0; index < detail.op_count; ++index) {
      if (detail.operands[index].type != X86_OP_MEM) continue;
      uses.push_back(
          {x86_address(detail.operands[index].mem, decoded.address + decoded.size), x86_access(mnemonic, index == 0)});
    }
    const bool is_64 = site_.arch.cpu() == Cpu::x86_64;
    const std::optional<u64> stack = site_.find_register(is_64 ? "rsp" : "esp");
    if (stack && is_among(mnemonic, {"call", starting("push")}))
      uses.push_back({*stack - (is_64 ? 8 : 4), Access::write});
    if (stack && is_among(mnemonic, {"ret", "pop"})) uses.push_back({stack, Access::read});
    if (mnemonic == "leave") uses.push_back({site_.find_register(is_64 ? "rbp" : "ebp"), Access::read});
  }

  std::optional<u64> arm64_address(const cs_arm64& detail) const {
    for (size_t index = 0; index < detail.op_count; ++index) {
      const cs_arm64_op& operand = detail.operands[index];
      if (operand.type != ARM64_OP_MEM || operand.mem.index != ARM64_REG_INVALID) continue;
      if (const auto base = value_of(operand.mem.base)) return *base + static_cast<u64>(i64{operand.mem.disp});
    }
    return std::nullopt;
  }

  const InstructionSite& site_;
  SharedLibrary library_;
  decltype(cs_close)* close_ = INSPECT_FUNCTION_IN(library_, cs_close);
  csh handle_ = 0;
};

#undef INSPECT_CAPSTONE_FILES
#undef INSPECT_TEXT_OF

}  // namespace

std::optional<Instruction> decode_instruction(const InstructionSite& site) {
  const auto mode = capstone_mode(site);
  std::optional<Instruction> instruction;
  if (!mode || site.code.empty()) return instruction;
  // Capstone sorts a table of its own at the first x86 instruction, with no lock. That table is the whole process's,
  // so this lock must be too. It is not taken after that, so that a host which forks does not inherit it held.
  static std::mutex first_use;
  static std::atomic<bool> is_table_sorted = false;
  std::unique_lock lock(first_use, std::defer_lock);
  if (mode->first == CS_ARCH_X86 && !is_table_sorted) lock.lock();
  ignoring_damage([&] { instruction = Disassembler(site, mode->first, mode->second).decode(); });
  if (lock.owns_lock() && instruction) is_table_sorted = true;
  return instruction;
}

}  // namespace inspect
