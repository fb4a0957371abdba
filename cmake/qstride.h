// The whole public C++ API, installed as <qstride/qstride.h>.
#pragma once

#include "circuits/circuit.h"
#include "circuits/families.h"
#include "circuits/formats/json.h"
#include "circuits/formats/qasm/reader.h"
#include "circuits/formats/qasm_writer.h"
#include "circuits/load.h"
#include "circuits/noise/apply.h"
#include "circuits/noise/load.h"
#include "gates/table.h"
#include "simulator/simulator.h"
#include "simulator/system.h"
#include "simulator/tensor/operations.h"
#include "simulator/tensor/slogdet.h"
