package tunnelsim.stacks;

//
// A ~Callee as an application, over UDP.
//
module VoiceServer extends Stack
{
    parameters:
        port = default(firstPort > 0 ? firstPort + index : 5004); // RTP's
        @display("i=device/cellphone");
        payload.typename = "Callee";
        carrier.typename = default("UdpCarrier");
        carrier.nagle = default(false);
}
