// The command line's grammar.
#pragma once

namespace qstride::cli {

// Parses the arguments and runs the subcommand that they name. Throws InputError on a wrong call.
void dispatch(int argc, const char* const* argv);

}  // namespace qstride::cli
