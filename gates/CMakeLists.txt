qstride_module(gates
  SOURCES matrices.cpp spelling.cpp table.cpp unitary.cpp
  HEADER_ONLY_LINKS Eigen3::Eigen)
