# The compiler carries these archives, and links what a model uses into the
# model. docs/internals/platforms.md says what each of them holds.

set(Core_sources
  Core/Call.cpp
  Core/Dispatch.cpp
  Core/Error.cpp
  Core/OpSupport.cpp
  Core/Validation.cpp
  Core/Views.cpp
  )
set(NoHeap_sources Core/NoHeap/Instance.cpp)
set(Hosted_sources
  Checkpoint/Bundle.cpp
  Checkpoint/BundleV1.cpp
  Checkpoint/Files.cpp
  Checkpoint/Keys.cpp
  Checkpoint/ObjectGraph.cpp
  Checkpoint/Piece.cpp
  Checkpoint/Restore.cpp
  Checkpoint/Save.cpp
  Checkpoint/Table.cpp
  Checkpoint/Wire.cpp
  CUDA/Batch.cpp
  CUDA/Checks.cpp
  CUDA/Device.cpp
  CUDA/Driver.cpp
  CUDA/Program.cpp
  CUDA/Queue.cpp
  CUDA/Replicas.cpp
  Emulator/Device.cpp
  Emulator/Driver.cpp
  Emulator/Fiber.cpp
  Emulator/Grid.cpp
  Emulator/SharedMemory.cpp
  Emulator/Warp.cpp
  Emulator/Warpgroup.cpp
  Hosted/ABI.cpp
  Hosted/AllocationGuard.cpp
  Hosted/Budget.cpp
  Hosted/Column.cpp
  Hosted/CxxSupport.cpp
  Hosted/DerivedWeights.cpp
  Hosted/Event.cpp
  Hosted/HostedCall.cpp
  Hosted/Instance.cpp
  Hosted/Interruption.cpp
  Hosted/Memory.cpp
  Hosted/OpSupport.cpp
  Hosted/SlotMemory.cpp
  Hosted/State.cpp
  Hosted/StringTable.cpp
  Hosted/Team.cpp
  Hosted/Tensor.cpp
  Hosted/ThreadPool.cpp
  )
# Each file of Ops holds functions of Functions.td; no list of the files is kept.
file(GLOB Ops_sources CONFIGURE_DEPENDS Ops/*.cpp)
# These go in an archive of their own, with the libraries that they call.
set(codec_ops "Bmp|Gif|Images|Inflate|Jpeg|Png")
set(sealed_ops "Ops/(Charsets|Regex|Unicode|${codec_ops})\\.cpp$")
set(Sealed_sources ${Ops_sources})
list(FILTER Sealed_sources INCLUDE REGEX "${sealed_ops}")
list(FILTER Ops_sources EXCLUDE REGEX "${sealed_ops}")
# RE2 reports a lack of memory by throwing.
set_source_files_properties(Ops/Regex.cpp PROPERTIES COMPILE_OPTIONS -fexceptions)

include(Archives.cmake)
include(Sealed/Sealed.cmake)

# Each family of platforms builds its archives. Linux comes first, since the tools run on it.
include(Platforms/Linux.cmake)
include(Platforms/Android.cmake)
include(Platforms/MacOS.cmake)
include(Platforms/Windows.cmake)
include(Platforms/CortexM.cmake)
include(Platforms/Wasm.cmake)
