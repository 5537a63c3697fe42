// The linker says what failed, and the model says why.
#pragma once

#include "link/collection/outcome.h"
#include "link/diagnosis/failure.h"
#include "link/inputs/atom_names.h"

namespace inspect::link {

Failure failure_for(const Refusal& refusal);

/// What the model expects the linker to refuse. The failures have no message, and no cause beyond their kind.
std::vector<Failure> foresee_failures(const Collection& collection);

/// Narrows down each failure's cause, and adds its chain and its culprits.
void explain_failures(const Collection& collection, AtomNames& names, std::vector<Failure>& failures);

}  // namespace inspect::link
