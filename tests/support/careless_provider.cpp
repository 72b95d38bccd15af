// An execution provider for ONNX Runtime. It takes the first Neg of floats, and adds its option `error` to
// the result.

#define ORT_API_MANUAL_INIT
#include <onnxruntime/core/session/onnxruntime_cxx_api.h>

namespace {

constexpr const char* kName = "Careless";

struct Negation : OrtNodeComputeInfo {
    float error = 0;

    Negation() : OrtNodeComputeInfo{ORT_API_VERSION} {
        CreateState = [](auto* self, auto*, void** state) -> OrtStatus* {
            *state = &static_cast<Negation*>(self)->error;
            return nullptr;
        };
        Compute = [](auto*, void* state, OrtKernelContext* kernel) -> OrtStatus* {
            const Ort::KernelContext context(kernel);
            const auto type = context.GetInput(0).GetTensorTypeAndShapeInfo();
            const auto* input = context.GetInput(0).GetTensorData<float>();
            auto* output = context.GetOutput(0, type.GetShape()).GetTensorMutableData<float>();
            for (size_t i = 0; i < type.GetElementCount(); ++i)
                output[i] = *static_cast<float*>(state) - input[i];
            return nullptr;
        };
        ReleaseState = [](auto*, void*) {};
    }
};

struct Provider : OrtEp {
    Negation negation;

    Provider() : OrtEp{ORT_API_VERSION} {
        GetName = [](const auto*) noexcept { return kName; };
        GetCapability = [](auto*, const OrtGraph* graph,
                           OrtEpGraphSupportInfo* support) noexcept -> OrtStatus* {
            for (const Ort::ConstNode& node : Ort::ConstGraph(graph).GetNodes()) {
                const OrtNode* taken = node;
                if (node.GetOperatorType() == "Neg")
                    return Ort::GetEpApi().EpGraphSupportInfo_AddNodesToFuse(support, &taken, 1, nullptr);
            }
            return nullptr;
        };
        Compile = [](OrtEp* self, const auto**, const auto**, size_t, OrtNodeComputeInfo** infos,
                     auto**) noexcept -> OrtStatus* {
            infos[0] = &static_cast<Provider*>(self)->negation;
            return nullptr;
        };
        ReleaseNodeComputeInfos = [](auto*, auto**, size_t) noexcept {};
    }
};

struct Factory : OrtEpFactory {
    Factory() : OrtEpFactory{ORT_API_VERSION} {
        GetName = GetVendor = [](const auto*) noexcept { return kName; };
        GetVersion = [](const auto*) noexcept { return "1.0.0"; };
        GetVendorId = [](const auto*) noexcept { return 0U; };
        GetSupportedDevices = [](OrtEpFactory* self, const OrtHardwareDevice* const* hardware, size_t,
                                 OrtEpDevice** devices, size_t, size_t* count) noexcept {
            *count = 1;
            return Ort::GetEpApi().CreateEpDevice(self, hardware[0], nullptr, nullptr, devices);
        };
        CreateEp = [](auto*, auto*, auto*, size_t, const OrtSessionOptions* options, const auto*,
                      OrtEp** made) noexcept -> OrtStatus* {
            static Provider provider;
            provider.negation.error = std::stof(
                Ort::ConstSessionOptions(options).GetConfigEntryOrDefault("ep.careless.error", "0"));
            *made = &provider;
            return nullptr;
        };
        ReleaseEp = [](auto*, auto*) noexcept {};
        CreateDataTransfer = [](auto*, OrtDataTransferImpl** transfer) noexcept -> OrtStatus* {
            *transfer = nullptr;
            return nullptr;
        };
        IsStreamAware = [](const auto*) noexcept { return false; };
    }
};

}  // namespace

extern "C" OrtStatus* CreateEpFactories(const char* /*name*/, const OrtApiBase* api,
                                        const OrtLogger* /*logger*/, OrtEpFactory** factories,
                                        size_t /*most*/, size_t* count) {
    Ort::InitApi(api->GetApi(ORT_API_VERSION));
    static Factory factory;
    factories[0] = &factory;
    *count = 1;
    return nullptr;
}

extern "C" OrtStatus* ReleaseEpFactory(OrtEpFactory* /*factory*/) {
    return nullptr;
}
