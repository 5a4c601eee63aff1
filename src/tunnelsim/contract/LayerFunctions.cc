#include "tunnelsim/common/Parameters.h"
#include "tunnelsim/contract/Layers.h"

namespace tunnelsim {

namespace {
/// Each layer takes its headers out of an MTU of 1500 bytes.
constexpr int MOST_LAYERS = 16;
/// Each of these about doubles the round trip, which soon outlasts the handshake's timers of the next.
constexpr int MOST_RELIABLE_LAYERS = 8;

std::vector<Layer> layersOf(const cValue& text)
{
    try {
        return parseLayers(text.stdstringValue());
    }
    catch (const std::invalid_argument& error) {
        throw cRuntimeError("layers = \"%s\": %s", text.stringValue(), error.what());
    }
}

// A list that is shorter than the stack repeats.
template <typename Entry> Entry ofLayer(const std::vector<Entry>& list, intval_t layer)
{
    return list[static_cast<size_t>(layer - 1) % list.size()];
}

int deepestStack(const std::vector<Layer>& layers)
{
    int reliable = 0;
    for (int depth = 0; depth < MOST_LAYERS; depth++)
        if (ofLayer(layers, depth + 1).carrier.isReliable && ++reliable > MOST_RELIABLE_LAYERS)
            return depth;
    return MOST_LAYERS;
}

cValue layerCount(cComponent * /*context*/, cValue argv[], int /*argc*/)
{
    return {static_cast<intval_t>(layersOf(argv[0]).size())};
}

cValue checkedDepth(cComponent *context, cValue argv[], int /*argc*/)
{
    const cPar& depth = context->par("k");
    const int deepest = deepestStack(layersOf(argv[0]));
    if (depth.intValue() < 0 || depth.intValue() > deepest)
        refuse(depth, opp_stringf("must be from 0 to %d with these layers. At most %d tunnels nest, and at most %d of "
                                  "them over %s, because deeper ones time out or leave no room in a packet",
                                  deepest, MOST_LAYERS, MOST_RELIABLE_LAYERS, reliableCarriers().c_str()));
    return {depth.intValue()};
}

cValue defaultLayer(cComponent * /*context*/, cValue /*argv*/[], int /*argc*/)
{
    return {defaultLayerKind().word};
}

cValue layerSecurity(cComponent * /*context*/, cValue argv[], int /*argc*/)
{
    return {ofLayer(layersOf(argv[0]), argv[1].intValue()).type()};
}

cValue layerCarrier(cComponent * /*context*/, cValue argv[], int /*argc*/)
{
    return {ofLayer(layersOf(argv[0]), argv[1].intValue()).carrier.type};
}

cValue layerSuite(cComponent * /*context*/, cValue argv[], int /*argc*/)
{
    const LayerKind& kind = ofLayer(layersOf(argv[0]), argv[1].intValue()).kind;
    return {ofLayer(kind.suites.empty() ? defaultLayerKind().suites : kind.suites, argv[1].intValue())};
}

cValue layerPort(cComponent * /*context*/, cValue argv[], int /*argc*/)
{
    const std::vector<Layer> layers = layersOf(argv[0]);
    const Layer own = ofLayer(layers, argv[1].intValue());
    bool isFirst = own.kind.wellKnownPort != 0;
    for (intval_t number = 1; number < argv[1].intValue() && isFirst; number++) {
        const Layer outer = ofLayer(layers, number);
        isFirst =
            outer.kind.wellKnownPort != own.kind.wellKnownPort || outer.carrier.portOwner() != own.carrier.portOwner();
    }
    return isFirst ? cValue(static_cast<intval_t>(own.kind.wellKnownPort)) : argv[2];
}

cValue layerKeepsAlive(cComponent * /*context*/, cValue argv[], int /*argc*/)
{
    return {ofLayer(layersOf(argv[0]), argv[1].intValue()).kind.keepsAlive};
}

cValue layerConnectsAgain(cComponent * /*context*/, cValue argv[], int /*argc*/)
{
    return {ofLayer(layersOf(argv[0]), argv[1].intValue()).kind.connectsAgain};
}

cValue layerHasConnection(cComponent * /*context*/, cValue argv[], int /*argc*/)
{
    const Layer layer = ofLayer(layersOf(argv[0]), argv[1].intValue());
    return {layer.kind.shakesHands || layer.carrier.isReliable};
}

cValue layerSharesProcess(cComponent * /*context*/, cValue argv[], int /*argc*/)
{
    return {ofLayer(layersOf(argv[0]), argv[1].intValue()).kind.sharesProcess};
}

cValue layerSharesPort(cComponent * /*context*/, cValue argv[], int /*argc*/)
{
    return {ofLayer(layersOf(argv[0]), argv[1].intValue()).carrier.sharesPort};
}

// The first 254 clients have a whole /24 each. Further ones get four addresses out of those.
cValue tunnelAddress(cComponent * /*context*/, cValue argv[], int /*argc*/)
{
    constexpr intval_t SUBNETS = 254;
    const intval_t client = argv[1].intValue();
    const intval_t host = 4 * (client / SUBNETS) + (argv[2].stdstringValue() == "server" ? 1 : 2);
    return {"10." + argv[0].str() + "." + std::to_string(client % SUBNETS + 1) + "." + std::to_string(host)};
}

cValue layersUse(cComponent * /*context*/, cValue argv[], int /*argc*/)
{
    const std::vector<Layer> layers = layersOf(argv[0]);
    const auto isWanted = [&](const Layer& layer) { return layer.carrier.word == argv[1].stdstringValue(); };
    return {std::any_of(layers.begin(), layers.end(), isWanted)};
}
} // namespace

Define_NED_Function2(layerCount, "int layerCount(string layers)", "tunnelsim",
                     "How many layers the list has. Stops the run if one cannot work.");
Define_NED_Function2(checkedDepth, "int checkedDepth(string layers)", "tunnelsim",
                     "The parameter k of this module. Stops the run if so many of these layers cannot nest.");
Define_NED_Function2(layerSecurity, "string layerSecurity(string layers, int layer)", "tunnelsim",
                     "The NED type of a layer's security. Layer 1 is the outermost.");
Define_NED_Function2(layerCarrier, "string layerCarrier(string layers, int layer)", "tunnelsim",
                     "The NED type of a layer's carrier.");
Define_NED_Function2(layerSuite, "string layerSuite(string layers, int layer)", "tunnelsim",
                     "The cipher suite that a layer has by default.");
Define_NED_Function2(layerPort, "int layerPort(string layers, int layer, int otherwise)", "tunnelsim",
                     "A layer's well-known port, if it has one and no layer further out has taken it.");
Define_NED_Function2(layerKeepsAlive, "bool layerKeepsAlive(string layers, int layer)", "tunnelsim",
                     "Whether a layer's program asks its socket to probe a silent peer.");
Define_NED_Function2(layerConnectsAgain, "bool layerConnectsAgain(string layers, int layer)", "tunnelsim",
                     "Whether a layer's program connects again by itself after its connection has ended.");
Define_NED_Function2(layerHasConnection, "bool layerHasConnection(string layers, int layer)", "tunnelsim",
                     "Whether a layer's ends keep a state that they can lose.");
Define_NED_Function2(layerSharesProcess, "bool layerSharesProcess(string layers, int layer)", "tunnelsim",
                     "Whether a layer's server has one thread for all clients.");
Define_NED_Function2(layerSharesPort, "bool layerSharesPort(string layers, int layer)", "tunnelsim",
                     "Whether a layer's server has one port for all clients.");
Define_NED_Function2(tunnelAddress, "string tunnelAddress(int layer, int clientIndex, string role)", "tunnelsim",
                     "The address of the client or the server inside one of a client's tunnels.");
Define_NED_Function2(layersUse, "bool layersUse(string layers, string carrier)", "tunnelsim",
                     "Whether any of the layers runs over the carrier with this word.");
Define_NED_Function2(defaultLayer, "string defaultLayer()", "tunnelsim",
                     "The word of the layer that a tunnel has when nothing names one.");

} // namespace tunnelsim
