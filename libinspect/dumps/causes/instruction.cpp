#include "dumps/causes/instruction.h"

#include <capstone/capstone.h>

#include <atomic>
#include <functional>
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

using unwind::MemoryUse;

/// An instruction as Capstone has decoded it.
struct Decoded {
  const InstructionSite& site;
  const cs_insn& instruction;
  /// Without a prefix such as `lock` or `rep`.
  std::string_view mnemonic;
  std::function<const char*(unsigned)> register_name;

  /// 0 where an operand has no register. s390x's are known by their numbers alone.
  std::optional<u64> value_of(unsigned capstone_register) const {
    if (capstone_register == 0) return 0;
    const char* name = register_name(capstone_register);
    if (name == nullptr) return std::nullopt;
    std::optional<unsigned> number = site.processor.register_called(name);
    if (!number) number = site.processor.register_called(fmt::format("r{}", name));
    return number ? site.registers.find(*number) : std::nullopt;
  }

  std::optional<u64> address_of(unsigned base, unsigned index, i64 scale, i64 distance) const {
    const std::optional<u64> start = value_of(base);
    const std::optional<u64> count = value_of(index);
    if (!start || !count) return std::nullopt;
    return site.processor.wrap(*start + *count * static_cast<u64>(scale) + static_cast<u64>(distance));
  }
};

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

std::vector<MemoryUse> x86_uses(const Decoded& decoded) {
  const auto& [site, instruction, mnemonic, register_name] = decoded;
  std::vector<MemoryUse> uses;
  if (is_among(mnemonic, {"lea", "nop", starting("prefetch")})) return uses;
  const cs_x86& detail = instruction.detail->x86;
  for (size_t index = 0; index < detail.op_count; ++index) {
    if (detail.operands[index].type != X86_OP_MEM) continue;
    const x86_op_mem& operand = detail.operands[index].mem;
    MemoryUse& use = uses.emplace_back(MemoryUse{.access = x86_access(mnemonic, index == 0)});
    if (operand.base == X86_REG_RIP) {
      use.address = instruction.address + instruction.size + static_cast<u64>(operand.disp);
    } else if (operand.segment != X86_REG_FS && operand.segment != X86_REG_GS) {
      use.address = decoded.address_of(operand.base, operand.index, operand.scale, operand.disp);
    }
  }
  const std::optional<u64> stack = site.registers.find(site.processor.stack_pointer);
  if (stack && is_among(mnemonic, {"call", starting("push")}))
    uses.push_back({*stack - site.processor.word_size, Access::write});
  if (stack && is_among(mnemonic, {"ret", "pop"})) uses.push_back({stack, Access::read});
  if (mnemonic == "leave") uses.push_back({site.registers.find(site.processor.frame_pointer), Access::read});
  return uses;
}

Access arm_access(std::string_view mnemonic) {
  // Those after the stores change the memory that they load from.
  static constexpr auto writes = name_set(starting("st"), starting("vst"), starting("push"), starting("vpush"),
                                          starting("ldadd"), starting("ldclr"), starting("ldeor"), starting("ldset"),
                                          starting("ldsm"), starting("ldum"), starting("cas"), starting("swp"));
  static constexpr auto reads =
      name_set(starting("ld"), starting("vld"), starting("pop"), starting("vpop"), "tbb", "tbh");
  return is_among(mnemonic, writes) ? Access::write : is_among(mnemonic, reads) ? Access::read : Access::unknown;
}

std::vector<MemoryUse> arm64_uses(const Decoded& decoded) {
  MemoryUse use{.access = arm_access(decoded.mnemonic)};
  if (use.access == Access::unknown && decoded.mnemonic != "dc") return {};
  const cs_arm64& detail = decoded.instruction.detail->arm64;
  for (const cs_arm64_op& operand : std::span(detail.operands, detail.op_count)) {
    if (operand.type != ARM64_OP_MEM) continue;
    use.address =
        decoded.address_of(operand.mem.base, operand.mem.index, i64{1} << operand.shift.value, operand.mem.disp);
  }
  return {use};
}

std::vector<MemoryUse> arm_uses(const Decoded& decoded) {
  MemoryUse use{.access = arm_access(decoded.mnemonic)};
  if (use.access == Access::unknown) return {};
  const cs_arm& detail = decoded.instruction.detail->arm;
  for (const cs_arm_op& operand : std::span(detail.operands, detail.op_count)) {
    const bool is_plain = !operand.subtracted && operand.shift.type == ARM_SFT_INVALID;
    if (operand.type == ARM_OP_MEM && operand.mem.base != ARM_REG_PC && is_plain)
      use.address = decoded.address_of(operand.mem.base, operand.mem.index, 1, operand.mem.disp);
  }
  return {use};
}

std::vector<MemoryUse> ppc_uses(const Decoded& decoded) {
  const bool is_load = decoded.mnemonic.starts_with('l') && !is_among(decoded.mnemonic, {"li", "lis", "la", "lwsync"});
  if (!is_load && !is_among(decoded.mnemonic, {starting("st"), "dcbz"})) return {};
  MemoryUse use{.access = is_load ? Access::read : Access::write};
  const cs_ppc& detail = decoded.instruction.detail->ppc;
  for (const cs_ppc_op& operand : std::span(detail.operands, detail.op_count)) {
    // As a base, r0 stands for 0.
    if (operand.type == PPC_OP_MEM)
      use.address = decoded.address_of(operand.mem.base == PPC_REG_R0 ? PPC_REG_INVALID : operand.mem.base, 0, 0,
                                       operand.mem.disp);
  }
  return {use};
}

/// Shifts, branches and `la` write their operands as addresses, and use no memory.
std::vector<MemoryUse> s390_uses(const Decoded& decoded) {
  static constexpr auto uses_none = name_set("la", "lay", starting("b"), starting("sll"), starting("srl"),
                                             starting("sla"), starting("sra"), starting("rll"), "pfd");
  static constexpr auto changes_first =
      name_set(starting("mv"), "ni", "niy", "oi", "oiy", "xi", "xiy", "nc", "oc", "xc", "asi", "agsi", "alsi", "algsi");
  static constexpr auto changes_any = name_set(starting("st"), starting("vst"), "cs", "csg", "csy", "cds", "cdsg",
                                               starting("laa"), starting("lan"), starting("lao"), starting("lax"));
  std::vector<MemoryUse> uses;
  if (is_among(decoded.mnemonic, uses_none)) return uses;
  const cs_sysz& detail = decoded.instruction.detail->sysz;
  for (const cs_sysz_op& operand : std::span(detail.operands, detail.op_count)) {
    if (operand.type != SYSZ_OP_MEM) continue;
    const bool is_write =
        is_among(decoded.mnemonic, changes_any) || (uses.empty() && is_among(decoded.mnemonic, changes_first));
    uses.push_back({decoded.address_of(operand.mem.base, operand.mem.index, 1, operand.mem.disp),
                    is_write ? Access::write : Access::read});
  }
  // Capstone gives an address with no base, and one that is relative to the instruction, as a plain number.
  if (uses.empty()) uses.emplace_back();
  return uses;
}

/// How Capstone knows a processor.
struct CapstoneTarget {
  std::string_view arch;
  cs_arch family;
  unsigned mode = 0;
  /// Null if the processor's description gives the uses.
  std::vector<MemoryUse> (*uses)(const Decoded& decoded) = nullptr;
  unsigned short_set_mode = 0;
};

constexpr CapstoneTarget capstone_targets[] = {
    {"i386", CS_ARCH_X86, CS_MODE_32, x86_uses},
    {"x86_64", CS_ARCH_X86, CS_MODE_64, x86_uses},
    {"arm", CS_ARCH_ARM, CS_MODE_ARM, arm_uses, CS_MODE_THUMB},
    {"arm64", CS_ARCH_ARM64, CS_MODE_ARM, arm64_uses},
    {"ppc64le", CS_ARCH_PPC, CS_MODE_64, ppc_uses},
    {"s390x", CS_ARCH_SYSZ, static_cast<unsigned>(CS_MODE_BIG_ENDIAN), s390_uses},
#if CS_API_MAJOR >= 5
    {"riscv32", CS_ARCH_RISCV, CS_MODE_RISCV32 | CS_MODE_RISCVC},
    {"riscv64", CS_ARCH_RISCV, CS_MODE_RISCV64 | CS_MODE_RISCVC},
#endif
};

class Disassembler {
 public:
  Disassembler(const InstructionSite& site, const CapstoneTarget& target)
      : site_(site),
        target_(target),
        library_(SharedLibrary::first_of(INSPECT_CAPSTONE_FILES(CS_API_MAJOR), "no Capstone")) {
    const bool is_short = site.processor.is_in_short_set != nullptr && site.processor.is_in_short_set(site.registers);
    const auto mode = static_cast<cs_mode>(is_short ? target.short_set_mode : target.mode);
    if (INSPECT_FUNCTION_IN(library_, cs_open)(target.family, mode, &handle_) != CS_ERR_OK)
      fail("Capstone lacks the processor");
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
    const std::string_view prefixed = decoded->mnemonic;
    const auto register_name = [&](unsigned number) {
      return INSPECT_FUNCTION_IN(library_, cs_reg_name)(handle_, number);
    };
    if (target_.uses != nullptr)
      instruction.uses = target_.uses({site_, *decoded, prefixed.substr(prefixed.rfind(' ') + 1), register_name});
    return instruction;
  }

 private:
  const InstructionSite& site_;
  const CapstoneTarget& target_;
  SharedLibrary library_;
  decltype(cs_close)* close_ = INSPECT_FUNCTION_IN(library_, cs_close);
  csh handle_ = 0;
};

#undef INSPECT_CAPSTONE_FILES
#undef INSPECT_TEXT_OF

std::optional<Instruction> decode_by_capstone(const InstructionSite& site) {
  const auto* target = std::ranges::find(capstone_targets, site.processor.arch, &CapstoneTarget::arch);
  std::optional<Instruction> instruction;
  if (target == std::end(capstone_targets)) return instruction;
  // Capstone sorts a table of its own at the first x86 instruction, with no lock. That table is the whole process's,
  // so this lock must be too. It is not taken after that, so that a host which forks does not inherit it held.
  static std::mutex first_use;
  static std::atomic<bool> is_table_sorted = false;
  std::unique_lock lock(first_use, std::defer_lock);
  if (target->family == CS_ARCH_X86 && !is_table_sorted) lock.lock();
  ignoring_damage([&] { instruction = Disassembler(site, *target).decode(); });
  if (lock.owns_lock() && instruction) is_table_sorted = true;
  return instruction;
}

}  // namespace

std::optional<Instruction> decode_instruction(const InstructionSite& site) {
  if (site.code.empty()) return std::nullopt;
  std::optional<Instruction> instruction = decode_by_capstone(site);
  if (site.processor.memory_uses == nullptr) return instruction;
  return Instruction{instruction ? instruction->text : "", site.processor.memory_uses(site.code, site.registers)};
}

}  // namespace inspect
