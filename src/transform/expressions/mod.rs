//! Kinds that compute a value in another way.

mod add_image_sample_unused_components;
mod invert_comparison_operator;
mod make_vector_operation_dynamic;
mod replace_add_sub_mul_with_carrying_extended;
mod replace_boolean_constant_with_constant_binary;
mod replace_constant_with_uniform;
mod replace_irrelevant_id;
mod replace_linear_algebra_instruction;
mod swap_commutable_operands;
