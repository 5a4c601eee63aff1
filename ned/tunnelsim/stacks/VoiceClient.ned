package tunnelsim.stacks;

//
// A ~Caller as an application, over UDP.
//
module VoiceClient extends Stack
{
    parameters:
        string startAfter = default(""); // call when this module is ready
        port = default(firstPort > 0 ? firstPort + index : 5004); // RTP's
        @display("i=device/cellphone");
        payload.typename = "Caller";
        payload.startAfter = default(this.startAfter);
        carrier.typename = default("UdpCarrier");
        carrier.nagle = default(false);
}
