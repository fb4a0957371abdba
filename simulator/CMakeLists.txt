qstride_module(simulator
  SOURCES
    schedule/block.cpp schedule/block_matrix.cpp schedule/frame.cpp schedule/fuse.cpp
    schedule/growth.cpp schedule/merger.cpp schedule/placement.cpp schedule/restore.cpp
    schedule/scheduler.cpp schedule/search.cpp schedule/step_writer.cpp schedule/tile_choice.cpp
    schedule/entangler.cpp schedule/open_block.cpp schedule/recipe.cpp schedule/window.cpp
    schedule/lone_planner.cpp schedule/stages.cpp
    distributed/chunk.cpp distributed/layout.cpp distributed/moves.cpp distributed/router.cpp
    distributed/sharded_backend.cpp distributed/sharded_readout.cpp distributed/traffic.cpp
    branch/batch.cpp branch/brancher.cpp branch/collapse.cpp branch/row_passes.cpp
    branch/crew.cpp branch/jumper.cpp branch/noise.cpp branch/parcels.cpp branch/route.cpp branch/strategy.cpp
    branch/trajectories.cpp branch/unravelling.cpp branch/variants.cpp branch/walker.cpp
    circuit_gates.cpp engine.cpp misread.cpp npy_file.cpp options.cpp readout.cpp result.cpp simulator.cpp
    plan_summary.cpp state.cpp statevector.cpp system.cpp wires.cpp
    density/averager.cpp density/density.cpp density/doubler.cpp density/estimate.cpp
    density/liveness.cpp density/mixed_readout.cpp density/pool.cpp density/runner.cpp
    density/sampler.cpp density/superoperator.cpp
    display/drawing.cpp display/histogram.cpp display/symbols.cpp display/text.cpp
    expectation.cpp loops.cpp method.cpp part_file.cpp whole_file.cpp with_variances.cpp
    ranks/agreement.cpp ranks/failure.cpp ranks/job.cpp ranks/process.cpp ranks/share.cpp
    ranks/transport.cpp ranks/world.cpp
    state/array.cpp state/initial_state.cpp state/measures.cpp state/npy_reader.cpp
    state/overlap.cpp state/fidelity.cpp state/reduced.cpp state/entropy.cpp state/spectrum.cpp state/start.cpp
    state/impl.cpp state/support.cpp tally.cpp
    gradient/adjoint.cpp gradient/backward_plan.cpp gradient/chain_rule.cpp gradient/costate.cpp
    gradient/light_cones.cpp
    gradient/gradient.cpp gradient/readings.cpp gradient/reversal.cpp gradient/shift.cpp
    variational/angles.cpp variational/ansatz.cpp variational/binder.cpp variational/chunks.cpp
    variational/parameter_rows.cpp variational/plan.cpp variational/sweep.cpp
    variational/symbolic_gates.cpp variational/tables.cpp
  LINKS qstride_channel qstride_circuits qstride_kernels qstride_kernels_cpu
  HEADER_ONLY_LINKS Eigen3::Eigen)
# Eigen is slow to compile, and this file includes nothing that changes often.
set_source_files_properties(state/spectrum.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_compile_definitions(qstride_simulator PRIVATE QSTRIDE_VERSION="${PROJECT_VERSION}")
