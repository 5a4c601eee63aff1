#pragma once

#include "tunnelsim/congestion/DeliveryRate.h"
#include "tunnelsim/congestion/RateReduction.h"

#include <functional>
#include <map>
#include <memory>
#include <string>

namespace tunnelsim::protocol {

/// What a controller is made from, once its connection is open.
struct ControllerSetup {
    Time now{};
    /// The data in a full packet.
    int64_t packetBytes = 0;
    int64_t initialWindowBytes = 0;
    /// The handshake's round trip, if it could be measured.
    std::optional<Duration> rtt;
    /// How the host wants a window to come down after a loss.
    Reduction reduction = Reduction::Proportional;
    /// Draws a whole number from 0 to `bound` - 1 from the run's random numbers.
    std::function<int(int bound)> randomBelow = [](int /*bound*/) { return 0; };
};

/// The sender as it is after the event that a controller is told of.
struct SenderState {
    Time now{};
    /// Sent, and neither delivered nor judged lost. This is what the window limits.
    int64_t inFlightBytes = 0;
    /// Both are zero until a round trip has been measured.
    Duration smoothedRtt{};
    Duration minRtt{};
    Duration retransmissionTimeout{};
    /// Positions in the transport's own numbering, such as stream offsets or packet numbers. A round trip that starts
    /// now ends when `acknowledgedUpTo` reaches the present `sentUpTo`.
    int64_t acknowledgedUpTo = 0;
    int64_t sentUpTo = 0;
    /// When the pacing rate lets the next packet leave. It is never before `now`.
    Time nextDeparture{};
    /// The sender ran out of data, and nothing that it sent afterwards has arrived yet.
    bool isAppLimited = false;
};

/// What one acknowledgement showed.
struct AckReport {
    /// Not known to have arrived until now. A packet that arrived twice can count twice.
    int64_t deliveredBytes = 0;
    /// Judged lost for the first time, by this acknowledgement. onLost() reports all losses.
    int64_t lostBytes = 0;
    /// Whether `acknowledgedUpTo` moved.
    bool advanced = false;
    /// Of the latest packet that it reported, which has waited the least for its acknowledgement.
    std::optional<Duration> rtt;
    std::optional<RateSample> rate;
    int64_t inFlightBytesBefore = 0;
    /// It answers one short packet alone, so the receiver may have held it back, and `rtt` may be too long.
    bool mayBeDelayed = false;
    /// For a controller that counts packets of any length alike. Only a transport that reports true lengths sets it.
    int deliveredPackets = 0;
};

/// How the sender used its window, once it has sent all that it may.
struct WindowUse {
    /// From the oldest unacknowledged packet to the newest, whatever became of those between them.
    int64_t outstandingBytes = 0;
    bool filledWindow = false;
    /// The sender is neither repairing a loss nor holding back a writer, so an unused window is really not needed.
    bool isUnhindered = false;
};

enum class CongestionSign { Loss, EcnMark };

/// Decides how much a connection may have in flight, and how fast it may send. The transport finds losses, and decides
/// when a recovery starts, ends or proves needless. It tells the controller, and then asks again for window() and
/// pacingRate().
///
/// All amounts are bytes. A transport whose window counts packets, as TCP's does on Linux, reports each packet as a
/// full one.
class CongestionController {
  public:
    virtual ~CongestionController() = default;

    /// The most that may be in flight. A sender may always have one packet in flight.
    virtual int64_t window() const = 0;
    /// Bytes per second, above zero. With no value, packets leave as soon as the window allows.
    virtual std::optional<double> pacingRate() const { return std::nullopt; }
    /// The window at which slow start ends, if the controller has found one.
    virtual std::optional<int64_t> slowStartThreshold() const { return std::nullopt; }

    /// A sender that hands over several packets at once makes no smaller bursts than this, if it has the data.
    virtual int smallestBurst() const { return 2; }
    /// How many windows a send buffer that tunes itself is to hold.
    virtual int bufferedWindows() const { return 2; }
    /// The controller sends less than it could for now, so rate samples are to be marked as they are for lack of data.
    virtual bool isHoldingBack() const { return false; }

    /// A packet has left, for the first time or again.
    virtual void onSent(const SenderState& /*sender*/, int64_t /*bytes*/) {}
    /// The sender has sent new data or has filled its window, and can send no more for now.
    virtual void onBurstEnded(const SenderState& /*sender*/, const WindowUse& /*use*/) {}
    /// A sender with nothing outstanding has been given data, `idle` after its last packet left.
    virtual void onRestart(const SenderState& /*sender*/, Duration /*idle*/) {}
    /// Comes last among the calls that an acknowledgement causes.
    virtual void onAck(const SenderState& /*sender*/, const AckReport& /*ack*/) {}

    /// So many bytes are no longer in flight because they are judged lost, whether by an acknowledgement or by a timer.
    /// A lost retransmission counts again. This comes before the onCongestion() or onTimeout() that the loss causes.
    virtual void onLost(const SenderState& /*sender*/, int64_t /*bytes*/) {}
    /// A recovery starts. The transport reports at most one sign for each window of data, except that a loss can follow
    /// a mark. The mark's recovery then goes on as that of the loss, and one onRecovered() ends it.
    virtual void onCongestion(const SenderState& /*sender*/, CongestionSign /*sign*/) {}
    /// A recovery starts, or takes the place of the current one, because nothing was acknowledged for too long.
    /// `isNewCongestion` is false if an earlier call has reported the loss of the same window.
    virtual void onTimeout(const SenderState& /*sender*/, bool /*isNewCongestion*/) {}
    /// All that was outstanding at the start of the recovery has been acknowledged.
    virtual void onRecovered(const SenderState& /*sender*/) {}
    /// The latest recovery was needless, since nothing had been lost. If it was still going on, this ends it.
    virtual void onUndo(const SenderState& /*sender*/) {}

    /// A full packet now holds so many bytes, because the path's MTU has changed.
    virtual void onPacketBytesChanged(int64_t /*packetBytes*/) {}
};

using ControllerFactory = std::function<std::unique_ptr<CongestionController>(const ControllerSetup&)>;
std::map<std::string, ControllerFactory>& controllersByName();

/// A static object of this type makes a controller available under a name. A user's library is loaded last, so its
/// controller takes the place of a shipped one with the same name.
template <typename Controller> struct RegisterController {
    explicit RegisterController(const char *name)
    {
        controllersByName()[name] = [](const ControllerSetup& setup) { return std::make_unique<Controller>(setup); };
    }
};

/// Throws std::invalid_argument with the names that exist.
const ControllerFactory& controllerNamed(const std::string& name);

} // namespace tunnelsim::protocol
