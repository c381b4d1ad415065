//===- Versions.cpp - The versions of StableHLO, and their ops ------------===//

#include "Versions.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"

using namespace mlir;
using namespace mlir::tfimp;

namespace {
/// Both are separated by spaces.
struct Row {
  StringLiteral ops, attributes;
};
} // namespace

#define TFIMP_CONVOLUTION_AXES                                                 \
  "batch_group_count feature_group_count input_batch_dimension "               \
  "input_feature_dimension input_spatial_dimensions "                          \
  "kernel_input_feature_dimension kernel_output_feature_dimension "            \
  "kernel_spatial_dimensions lhs_dilation output_batch_dimension "             \
  "output_feature_dimension output_spatial_dimensions "

/// An op's attributes are stored in alphabetical order.
static constexpr Row kRows[] = {
    {"abs_v1 add_v1 after_all_v1 and_v1 atan2_v1 bitcast_convert_v1 case_v1 "
     "cbrt_v1 cbrt_v2 ceil_v1 clamp_v1 complex_v1 convert_v1 cosine_v1 "
     "cosine_v2 count_leading_zeros_v1 create_token_v1 divide_v1 dot_v1 "
     "dynamic_pad_v1 dynamic_reshape_v1 dynamic_update_slice_v1 exp2_v1 "
     "exponential_v1 exponential_v2 exponential_minus_one_v1 "
     "exponential_minus_one_v2 floor_v1 fma_v1 if_v1 imag_v1 is_finite_v1 "
     "log_v1 log_v2 log2_v1 log_plus_one_v1 log_plus_one_v2 logistic_v1 "
     "logistic_v2 map_v1 maximum_v1 minimum_v1 multiply_v1 negate_v1 not_v1 "
     "optimization_barrier_v1 or_v1 partition_id_v1 popcnt_v1 power_v1 real_v1 "
     "real_dynamic_slice_v1 remainder_v1 replica_id_v1 reshape_v1 return_v1 "
     "round_nearest_afz_v1 round_nearest_even_v1 rsqrt_v1 rsqrt_v2 select_v1 "
     "shift_left_v1 shift_right_arithmetic_v1 shift_right_logical_v1 sign_v1 "
     "sine_v1 sine_v2 sqrt_v1 sqrt_v2 subtract_v1 tan_v1 tan_v2 tanh_v1 "
     "tanh_v2 tuple_v1 while_v1 xor_v1",
     ""},
    {"all_gather_v1 all_gather_v2", "all_gather_dim channel_id replica_groups"},
    {"all_reduce_v1 all_reduce_v2 reduce_scatter_v1",
     "channel_id replica_groups"},
    {"all_to_all_v1 all_to_all_v2",
     "channel_id concat_dimension replica_groups"},
    {"batch_norm_inference_v1 batch_norm_training_v1", "epsilon feature_index"},
    {"broadcast_v1", "broadcast_sizes"},
    {"broadcast_in_dim_v1 dynamic_broadcast_in_dim_v1", "broadcast_dimensions"},
    {"call_v1", "callee"},
    {"cholesky_v1", "lower"},
    {"compare_v1", "compare_type comparison_direction"},
    {"composite_v1 composite_v2", "composite_attributes decomposition name"},
    {"concatenate_v1 get_dimension_size_v1 sort_v1", "dimension"},
    {"constant_v1", "value"},
    {"convolution_v1 dynamic_conv_v1",
     TFIMP_CONVOLUTION_AXES "padding precision_config rhs_dilation "
                            "window_reversal window_strides"},
    {"dynamic_conv_v2", TFIMP_CONVOLUTION_AXES
     "precision_config rhs_dilation window_reversal window_strides"},
    {"custom_call_v1 custom_call_v2",
     "api_version backend_config call_target_name called_computations"},
    {"dot_general_v1",
     "lhs_batching_dimensions lhs_contracting_dimensions precision_config "
     "rhs_batching_dimensions rhs_contracting_dimensions"},
    {"dot_general_v2",
     "accumulation_type allow_imprecise_accumulation lhs_batching_dimensions "
     "lhs_component_count lhs_contracting_dimensions lhs_precision_type "
     "num_primitive_operations precision_config rhs_batching_dimensions "
     "rhs_component_count rhs_contracting_dimensions"},
    {"dot_general_v3",
     "accumulation_type allow_imprecise_accumulation block_scaling_config "
     "lhs_batching_dimensions lhs_component_count lhs_contracting_dimensions "
     "lhs_precision_type num_primitive_operations precision_config "
     "rhs_batching_dimensions rhs_component_count rhs_contracting_dimensions "
     "rhs_precision_type sparsity_config"},
    {"dynamic_gather_v1", "collapsed_slice_dims index_vector_dim "
                          "indices_are_sorted offset_dims start_index_map"},
    {"dynamic_gather_v2",
     "collapsed_slice_dims index_vector_dim indices_are_sorted offset_dims "
     "operand_batching_dims start_index_map start_indices_batching_dims"},
    {"dynamic_iota_v1 iota_v1", "iota_dimension"},
    {"dynamic_slice_v1", "slice_sizes"},
    {"fft_v1", "fft_length fft_type"},
    {"func_v1", "arg_attrs function_type res_attrs sym_name"},
    {"gather_v1", "collapsed_slice_dims index_vector_dim indices_are_sorted "
                  "offset_dims slice_sizes start_index_map"},
    {"gather_v2", "collapsed_slice_dims index_vector_dim indices_are_sorted "
                  "offset_dims operand_batching_dims slice_sizes "
                  "start_index_map start_indices_batching_dims"},
    {"get_tuple_element_v1", "index"},
    {"pad_v1", "edge_padding_high edge_padding_low interior_padding"},
    {"reduce_v1 reverse_v1", "dimensions"},
    {"reduce_precision_v1", "exponent_bits mantissa_bits"},
    {"reduce_window_v1", "base_dilations padding window_dilations "
                         "window_dimensions window_strides"},
    {"rng_v1", "rng_distribution"},
    {"rng_bit_generator_v1", "rng_algorithm"},
    {"scatter_v1",
     "index_vector_dim indices_are_sorted inserted_window_dims "
     "scatter_dims_to_operand_dims unique_indices update_window_dims"},
    {"scatter_v2",
     "index_vector_dim indices_are_sorted input_batching_dims "
     "inserted_window_dims scatter_dims_to_operand_dims "
     "scatter_indices_batching_dims unique_indices update_window_dims"},
    {"select_and_scatter_v1", "padding window_dimensions window_strides"},
    {"slice_v1", "limit_indices start_indices strides"},
    {"transpose_v1", "permutation"},
    {"triangular_solve_v1", "left_side lower transpose_a unit_diagonal"},
};

#undef TFIMP_CONVOLUTION_AXES

std::optional<SmallVector<StringRef>>
stablehlo::getStoredAttributes(StringRef name) {
  static const auto byOp = [] {
    llvm::StringMap<SmallVector<StringRef>> table;
    for (const Row &row : kRows)
      for (StringRef op : llvm::split(row.ops, ' '))
        llvm::SplitString(row.attributes, table[("vhlo." + op).str()]);
    return table;
  }();
  auto found = byOp.find(name);
  return found == byOp.end() ? std::nullopt : std::optional(found->second);
}

StringRef stablehlo::dropVersion(StringRef name) {
  return name.consume_front("vhlo.") ? name.rsplit("_v").first : name;
}
