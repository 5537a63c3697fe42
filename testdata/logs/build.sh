#!/bin/bash
# Builds crash.c for Linux and macOS, and writes the logs that its crash would leave, in each writer's layout.
# The binaries are stripped; their debug info is in symbols/, under other names.
set -euo pipefail
cd "$(dirname "$0")"
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
rm -rf symbols
mkdir symbols
flags=(-O1 -g -fomit-frame-pointer -ffreestanding "-ffile-prefix-map=$PWD=/src" -fno-ident)

clang-22 "${flags[@]}" -fuse-ld=lld -nostdlib -static-pie -Wl,-e,main,--build-id=sha1 crash.c -o "$work/crash"
llvm-objcopy-22 --only-keep-debug "$work/crash" symbols/linux.debug
llvm-strip-22 "$work/crash" -o crash

for arch in arm64 x86_64; do
    clang-22 "${flags[@]}" -target $arch-apple-macos11 -c crash.c -o "$work/$arch.o"
    ld64.lld-22 -arch $arch -platform_version macos 11.0 11.0 "$work/$arch.o" -o "$work/$arch"
    dsymutil-22 --flat "$work/$arch"
done
mkdir -p symbols/Release.dSYM/Contents/Resources/DWARF
llvm-lipo-22 -create "$work"/{arm64,x86_64}.dwarf -output "symbols/Release.dSYM/Contents/Resources/DWARF/My App"

start() { echo $((0x$(llvm-nm-22 "$1" | awk -v name="$2" '$3 == name { print $1 }'))); }
after_call() { echo $((0x$(llvm-objdump-22 -d "$1" | grep -A1 -E "(call|bl).*<$2>" | tail -1 | tr -d ' ' | cut -d: -f1))); }
hex() { printf '%#x' $(($1)); }

id=$(llvm-readelf-22 -n crash | awk '/Build ID/ { print $3 }')
use=$(start "$work/crash" use)
outer=$(after_call "$work/crash" use)
main=$(after_call "$work/crash" outer)
base=0x55f6bda00000

cat >asan.log <<EOF
==4242==ERROR: AddressSanitizer: SEGV on unknown address 0x000000000000 (pc $(hex base+use) bp 0x7ffc00000010 T0)
    #0 $(hex base+use)  (/opt/demo/crash+$(hex use)) (BuildId: $id)
    #1 $(hex base+outer-1)  (/opt/demo/crash+$(hex outer-1)) (BuildId: $id)
    #2 $(hex base+main-1)  (/opt/demo/crash+$(hex main-1)) (BuildId: $id)
    #3 0x7fa293227249  (/opt/demo/libgone.so+0x27249) (BuildId: 00112233445566778899aabbccddeeff00112233)

SUMMARY: AddressSanitizer: SEGV (/opt/demo/crash+$(hex use)) (BuildId: $id)
==4242==ABORTING
EOF

cat >markup.log <<EOF
{{{reset}}}
{{{module:0:crash:elf:$id}}}
{{{mmap:$(hex base+0x1000):0x4000:load:0:rwx:0x1000}}}
Fault in {{{symbol:_ZN4demo4stepEi}}} while changing {{{data:$(hex "base+$(start "$work/crash" counter)")}}}:
  {{{bt:0:$(hex base+use):pc}}}
  {{{bt:1:$(hex base+outer):ra}}}
  {{{bt:2:$(hex base+main)}}}
  {{{bt:3:0x7fa293227249:ra}}}
EOF

cat >glibc.log <<EOF
Backtrace:
./crash(+$(hex outer))[$(hex base+outer)]
./crash(main+$(hex "main-$(start "$work/crash" main)")) [$(hex base+main)]
/opt/demo/libgone.so(start+0x85)[0x7fa293227305]
EOF

uuid=$(llvm-dwarfdump-22 --uuid "$work/arm64" | cut -d' ' -f2)
use=$(($(start "$work/arm64" _use) - 0x100000000))
outer=$(($(after_call "$work/arm64" _use) - 0x100000000))
main=$(($(after_call "$work/arm64" _outer) - 0x100000000))
base=0x102230000
header="{\"app_name\":\"My App\",\"slice_uuid\":\"${uuid,,}\",\"bug_type\":\"309\",\"name\":\"My App\"}"

cat >apple.crash <<EOF
Process:               My App [455]
Path:                  /Users/USER/Desktop/*/My App.app/Contents/MacOS/My App
Code Type:             ARM-64 (Native)
Parent Process:        launchd [1]

Exception Type:        EXC_BAD_ACCESS (SIGSEGV)

Application Specific Backtrace 1:
0   My App                              $(printf '%#018x' $((base + outer))) My App + $outer
1   dyld                                0x00000001aee44960 start + 2528

Last Exception Backtrace:
($(hex base+main) 0x1aee44960)

Thread 0 Crashed::  Dispatch queue: com.apple.main-thread
0   My App                        	       $(hex base+use) $base + $use
1   My App                        	       $(hex base+outer) $base + $outer
2   My App                        	       $(hex base+main) $base + $main
3   dyld                          	       0x1aee44960 start + 2528

Thread 1:
0   Plug In 2                     	       0x104001234 0x104000000 + 4660

Binary Images:
       $base -        0x102233fff +com.example.my-app (1.0) <$uuid> /Users/USER/Desktop/*/My App.app/Contents/MacOS/My App
       0x104000000 -        0x104003fff Plug In 2 arm64  <00112233445566778899aabbccddeeff> /Library/Plug-Ins/Plug In 2
       0x1aee2f000 -        0x1aeeb1fff dyld (*) <ffeeddcc-bbaa-9988-7766-554433221100> /usr/lib/dyld

EOF

cat >apple.ips <<EOF
$header
{
  "pid" : 455,
  "cpuType" : "ARM-64",
  "procName" : "My App",
  "exception" : {"codes":"0x0000000000000001, 0x0000000000000000","type":"EXC_BAD_ACCESS","signal":"SIGSEGV"},
  "asi" : {"libsystem_c.dylib":["about to read {nothing}"]},
  "asiBacktraces" : ["0   My App                              $(printf '%#018x' $((base + outer))) My App + $outer"],
  "lastExceptionBacktrace" : [{"imageOffset":$main,"imageIndex":1}],
  "faultingThread" : 0,
  "threads" : [{"triggered":true,"queue":"com.apple.main-thread","threadState":{"flavor":"ARM_THREAD_STATE64","x":[{"value":0}],"pc":{"value":$((base + use))}},"frames":[{"imageOffset":$use,"imageIndex":1},{"imageOffset":$outer,"imageIndex":1},{"imageOffset":$main,"imageIndex":1},{"imageOffset":88416,"symbol":"start","symbolLocation":2528,"imageIndex":0}]},{"frames":[{"imageOffset":0,"imageIndex":2}]}],
  "usedImages" : [
  {"arch":"arm64e","base":$((0x1aee2f000)),"size":536576,"uuid":"ffeeddcc-bbaa-9988-7766-554433221100","path":"\/usr\/lib\/dyld","name":"dyld"},
  {"arch":"arm64","base":$((base)),"size":16384,"uuid":"${uuid,,}","path":"\/Applications\/My App.app\/Contents\/MacOS\/My App","name":"My App"},
  {"size":0,"source":"A","base":0,"uuid":"00000000-0000-0000-0000-000000000000"}
]
}
EOF
