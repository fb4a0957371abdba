qstride_module(gates
  SOURCES
    channels.cpp dense.cpp kraus_channel.cpp matrices.cpp pauli.cpp power.cpp readout_error.cpp
    rotations.cpp spelling.cpp table.cpp unitary.cpp
    hermitian.cpp large_matrix.cpp variance.cpp
  LINKS qstride_tensor_cpu
  HEADER_ONLY_LINKS Eigen3::Eigen)
