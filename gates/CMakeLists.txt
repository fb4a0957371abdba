qstride_module(gates
  SOURCES channels.cpp matrices.cpp pauli.cpp power.cpp spelling.cpp table.cpp unitary.cpp
  HEADER_ONLY_LINKS Eigen3::Eigen)
