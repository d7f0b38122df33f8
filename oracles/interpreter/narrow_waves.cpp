#include "oracles/interpreter/narrow_waves.hpp"

#include "oracles/interpreter/dispatch.hpp"
#include "oracles/interpreter/observer.hpp"

namespace lockstep::interp {
namespace {

// Keeps all but the first lanes of each wave off.
class Narrower final : public Observer {
 public:
  Narrower(u32 width, std::size_t region) : width_(width), region_(region) {}

  void execute(Dispatch& dispatch, Wave& wave, const Step& step) override {
    if (wave.steps == 1) number_threads(wave);
    const u64 lanes = (u64{1} << width_) - 1;
    const Marked exec = wave.mask(rdna::operand::exec_lo);
    wave.set_scalar(rdna::operand::exec_lo, wave.size, {exec.value & lanes, exec.open & lanes});
    step.semantics->handler(dispatch, wave, step);
    if (wave.state == Wave::State::Ended && ++ended_ == dispatch.shader.launch.waves_per_group()) keep(dispatch);
  }

  void restart() override {
    ended_ = 0;
    result.reset();
  }

  std::optional<RegionContents> result;

 private:
  void number_threads(Wave& wave) const {
    Vgpr& ids = wave.writable_vgpr(rdna::operand::vgpr(0));
    for (u32 lane = 0; lane < width_; ++lane) ids.value[lane] = wave.index * width_ + lane;
  }

  void keep(const Dispatch& dispatch) {
    const std::uint64_t size = dispatch.shader.regions[region_].size;
    RegionContents contents{Bytes(size), Words(size / 4)};
    dispatch.regions[region_].copy_out(contents.bytes, contents.open);
    result = std::move(contents);
  }

  u32 width_;
  std::size_t region_;
  u32 ended_ = 0;
};

}  // namespace

std::optional<RegionContents> run_on_narrow_waves(const Shader& shader, const Memory& memory, std::uint32_t width,
                                                  std::size_t region, const Options& options) {
  Shader spread = shader;
  spread.launch.threads[0] = shader.launch.threads[0] / width * shader.launch.wave_size;
  Narrower narrower{width, region};
  observe(spread, memory, options, narrower);
  return std::move(narrower.result);
}

}  // namespace lockstep::interp
