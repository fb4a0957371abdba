#include "simulator/tensor/slogdet.h"

#include <string>
#include <vector>

#include "gates/errors.h"
#include "kernels/tensor/cpu/cpu.h"
#include "kernels/tensor/cuda/gpu.h"
#include "simulator/tensor/layout.h"
#include "simulator/tensor/overlap.h"

namespace qstride::tensor {
namespace {

// Its work space would take 4 TiB. The binary exponent of a determinant stays within an int.
constexpr std::int64_t kLargestOrder = std::int64_t{1} << 20;

struct NamedView {
  std::string name;
  const void* data;
  Layout layout;  // Checked.
};

std::string shape_text(const Extents& extents) {
  std::string text;
  for (const std::int64_t extent : extents)
    text += (text.empty() ? "" : ", ") + std::to_string(extent);
  return "(" + text + ")";
}

Layout checked_matrices(const Layout& given) {
  Layout layout = checked_layout(given, "the batch");
  const Extents& extents = layout.extents;
  if (real_type(layout.type) == Type::kFloat16) {
    throw InputError("slogdet does not take " + to_string(layout.type) + "; convert the batch to " +
                     to_string(promote(layout.type, Type::kFloat32)));
  }
  if (extents.size() < 2 || extents.back() != extents[extents.size() - 2]) {
    throw InputError("the batch has the extents " + shape_text(extents) +
                     ", but slogdet takes square matrices: (..., n, n)");
  }
  if (extents.back() > kLargestOrder) {
    throw InputError("the batch has matrices of order " + std::to_string(extents.back()) +
                     ", but the limit is " + std::to_string(kLargestOrder));
  }
  return layout;
}

NamedView checked_output(const std::string& name, const View& view, const Layout& due) {
  const Layout layout = checked_layout(view.layout, name);
  if (layout.device != due.device) {
    throw InputError(name + " is on " + place_name(layout.device) + ", but the batch is on " +
                     place_name(due.device));
  }
  if (layout.type != due.type || layout.extents != due.extents) {
    throw InputError(name + " is " + to_string(layout.type) + " of the extents " +
                     shape_text(layout.extents) + ", but must be " + to_string(due.type) + " of " +
                     shape_text(due.extents));
  }
  std::int64_t dense = 1;
  for (std::size_t axis = reach_of(layout).empty() ? 0 : layout.extents.size(); axis-- > 0;) {
    if (layout.extents[axis] > 1 && layout.strides[axis] != dense) {
      throw InputError("axis " + std::to_string(axis) + " of " + name + " has the stride " +
                       std::to_string(layout.strides[axis]) + ", but must have " +
                       std::to_string(dense) + ": the outputs are dense and row-major");
    }
    dense *= layout.extents[axis];
  }
  return {name, view.data, layout};
}

void check_operands(const ConstView& matrices, const SlogdetOutputs& outputs) {
  const SlogdetLayouts due = slogdet_layouts(matrices.layout);
  std::vector<NamedView> views;
  views.push_back({"the batch", matrices.data, matrices.layout});
  views.push_back(checked_output("sign", outputs.sign, due.sign));
  views.push_back(checked_output("log_abs", outputs.log_abs, due.log_abs));
  if (outputs.inverse) views.push_back(checked_output("inverse", *outputs.inverse, due.inverse));
  if (outputs.condition) {
    views.push_back(checked_output("condition", *outputs.condition, due.condition));
  }
  for (auto view = views.begin(); view != views.end(); ++view) {
    check_address(view->name, view->layout, view->data);
    for (auto other = views.begin(); other != view; ++other) {
      if (share_memory(view->data, view->layout, other->data, other->layout)) {
        throw InputError(view->name + " overlaps " + other->name + "; give it memory of its own");
      }
    }
  }
}

kernels::tensor::Axes batch_axes(const Layout& layout) {
  using kernels::tensor::kA;
  kernels::tensor::Axes axes;
  for (std::size_t axis = 0; axis + 2 < layout.extents.size(); ++axis) {
    const std::int64_t extent = layout.extents[axis];
    const std::int64_t stride = layout.strides[axis];
    if (extent == 1) continue;
    if (axes.empty() || axes.back().strides[kA] != extent * stride) axes.emplace_back();
    axes.back().extent *= extent;
    axes.back().strides[kA] = stride;
  }
  return axes;
}

}  // namespace

SlogdetLayouts slogdet_layouts(const Layout& matrices) {
  const Extents extents = checked_matrices(matrices).extents;
  const Extents batch(extents.begin(), extents.end() - 2);
  const Layout real{real_type(matrices.type), batch, {}, matrices.device};
  return {.sign = {matrices.type, batch, {}, matrices.device},
          .log_abs = real,
          .inverse = {matrices.type, extents, {}, matrices.device},
          .condition = real};
}

void slogdet(const ConstView& matrices, const SlogdetOutputs& outputs, const Execution& execution) {
  const Layout layout = checked_matrices(matrices.layout);
  check_operands({matrices.data, layout}, outputs);
  check_execution(execution);
  const std::size_t rank = layout.extents.size();
  const kernels::tensor::LuCall call{
      .type = layout.type,
      .order = layout.extents.back(),
      .batch = batch_axes(layout),
      .row_stride = layout.strides[rank - 2],
      .column_stride = layout.strides[rank - 1],
      .matrices = matrices.data,
      .sign = outputs.sign.data,
      .log_abs = outputs.log_abs.data,
      .inverse = outputs.inverse ? outputs.inverse->data : nullptr,
      .condition = outputs.condition ? outputs.condition->data : nullptr,
      .execution = execution};
  if (volume(call.batch) == 0) return;
  if (layout.device == kHost) {
    kernels::tensor::cpu::factor(call);
  } else {
    kernels::tensor::cuda::factor(call, layout.device);
  }
}

}  // namespace qstride::tensor
