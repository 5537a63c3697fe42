// From a frame as a log gives it to a place in the image's file, and whether the code there bears the frame out.
#pragma once

#include "images/frame_description.h"
#include "symbolize/module.h"

namespace inspect {

/// Before any step back from a return address. `code` is the image's binary, if the module has only its debug file.
/// Throws Error.
ImageAddress place_in(const Module& module, const FrameDescription& frame, const Binary* code = nullptr);

/// Loaders move an image by whole pages, so a frame's place in its page is the same in the file and in the process.
bool fits_process(const FrameDescription& frame, u64 address);

/// Where a call must end if the frame is from this build. Nothing if the frame need not follow one. Throws Error.
std::optional<ImageAddress> return_site_of(const Module& module, const FrameDescription& frame);

}  // namespace inspect
