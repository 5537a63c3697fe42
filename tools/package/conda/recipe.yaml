# rattler-build build --recipe tools/package/conda --channel conda-forge --output-dir build-packages/conda
# It builds the checkout that it lies in. docs/packages.md says what has been tested.
package:
  name: xinspect
  version: 0.2.0

source:
  path: ../../..

build:
  number: 0
  skip: not linux
  script:
    # conda-forge has neither libiberty nor the sources of Swift's demangler, and the system's must not be taken.
    - cmake -S . -B build-conda -G Ninja ${CMAKE_ARGS} -DBUILD_TESTING=OFF -DIBERTY_LIBRARY=OFF -DSWIFT_DEMANGLER_DIR=OFF
    - cmake --build build-conda --parallel ${CPU_COUNT}
    - cmake --install build-conda --strip
    # These are built in, so no other package brings their notices.
    - for name in cli11 fmt nlohmann_json llvmdev; do python -B tools/package/notices.py "$PREFIX" conda "$PREFIX" $name; done

requirements:
  build:
    - ${{ compiler('c') }}
    - ${{ compiler('cxx') }}
    - ${{ stdlib('c') }}
    - cmake
    - ninja
  # The libraries that are loaded on demand become dependencies through their own run exports.
  host:
    - cli11
    - fmt
    - libarchive
    - libcapstone
    - libcurl
    - libdeflate
    - libdwarf-dev
    - liblzma-devel
    - llvmdev
    - lz4-c
    - nlohmann_json
    - openssl 3.*
    - python >=3.10
    - yaml
    - zstd
  run:
    - ${{ pin_compatible('libcapstone', upper_bound='x') }}
    - ${{ pin_compatible('libdwarf', upper_bound='x') }}
    - python
  ignore_run_exports:
    from_package:
      - cli11
      - fmt
      - llvmdev

tests:
  - files:
      source:
        - testdata/dumps/oven*
        - testdata/formats/elf-zstd
        - testdata/hello/hello-linux
    script:
      - xinspect symbolize testdata/formats/elf-zstd greet+4 | grep 'util.h:2'
      - xinspect dwarf testdata/hello/hello-linux | grep hello.c
      - xinspect stack testdata/dumps/oven.core.gz --debug-dir testdata/dumps | grep 'call 0x401040'
      - python -c "import xinspect; s = xinspect.Symbolizer('testdata/formats/elf-zstd'); assert s.lookup(s.address_of('greet') + 4).frames[0].function == 'twice'"
      - test -s "$PREFIX/share/doc/xinspect/licenses/cli11/LICENSE"

about:
  summary: Symbolizer and linker diagnostics for Mach-O, ELF and PE
