#include "oracles/interpreter/approximation.hpp"

namespace lockstep::interp {

std::optional<double> approximation_ulps(rdna::Opcode opcode) {
  using enum rdna::Opcode;
  switch (opcode) {
    case v_rcp_f16:
    case v_rsq_f16:
    case v_sqrt_f16:
    case v_exp_f16:
    case v_log_f16: return 0.51;
    case v_rcp_f32:
    case v_rcp_iflag_f32:
    case v_rsq_f32:
    case v_sqrt_f32:
    case v_exp_f32:
    case v_log_f32: return 1;
    case v_rcp_f64:
    case v_rsq_f64:
    case v_sqrt_f64: return 0x1p29;
    // The manual gives no bound for these. That of f32 is the worst error measured; that of f16 is assumed.
    case v_sin_f32:
    case v_cos_f32: return 15;
    case v_sin_f16:
    case v_cos_f16: return 1;
    default: return std::nullopt;
  }
}

}  // namespace lockstep::interp
