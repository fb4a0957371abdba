// Multiplies out runs of gates on one qubit or one pair before they reach the frame, so that a
// gate costs the same however it is spelled.
#pragma once

#include <optional>
#include <vector>

#include "gates/action.h"
#include "simulator/schedule/frame.h"
#include "simulator/schedule/small_matrix.h"

namespace qstride::schedule {

class Merger {
 public:
  // With `schmidt_forms`, a dense gate that another pair's follows is put into that form (see
  // entangler.h). What this leaves on a wire joins the next gate there if that is dense, and else
  // the fuser puts it back.
  explicit Merger(Frame& frame, bool schmidt_forms = false)
      : frame_(frame), schmidt_forms_(schmidt_forms), wires_(frame.map().size()) {}

  void apply(const Action& action);

  // Hands the gates on one qubit to the frame.
  void flush(int qubit);

  // Hands everything that is held back to the frame.
  void finish();

 private:
  // A gate on a pair, lower qubit first, and the one-qubit gates just before it.
  struct Piece {
    Singles before;
    Two gate;
    int cx_target;  // The side, if the gate is known to be cx, as most are; else -1.
  };

  struct Wire {
    std::optional<One> latest;  // It follows the run.
    bool left_over = false;     // It mixes only by a Schmidt form, and so makes no gate dense.
    int partner = -1;           // In an open run.
    // The lower qubit of a pair holds its run, and counts the qubits that the run mixes.
    std::vector<Piece> run;
    int mixing = 0;
  };

  void append(int low, int high, const Two& gate, int cx_target = -1);
  void close_run(int qubit, bool in_schmidt_form);
  static void multiply_out(std::vector<Piece>& run);

  Frame& frame_;
  bool schmidt_forms_;
  std::vector<Wire> wires_;
};

}  // namespace qstride::schedule
