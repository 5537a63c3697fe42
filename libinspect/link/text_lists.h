// `Words` are the arguments of a command, and nothing else. Each other kind of list has a name here.
#pragma once

#include <string>
#include <vector>

#include "support/words.h"

namespace inspect::link {

/// `NAME=value`, for a command's environment.
using Settings = std::vector<std::string>;
/// Of files and folders.
using FilePaths = std::vector<std::string>;
using SymbolNames = std::vector<std::string>;
/// Of anything else, such as sections, tables and a build's targets.
using Names = std::vector<std::string>;
/// As matches_glob() takes them.
using Globs = std::vector<std::string>;
/// Of a file, or of what a program printed.
using Lines = std::vector<std::string>;
/// Text for the user, which is shown and never searched.
using Sentences = std::vector<std::string>;
/// Each says why the model cannot be trusted.
using Gaps = Sentences;

}  // namespace inspect::link
