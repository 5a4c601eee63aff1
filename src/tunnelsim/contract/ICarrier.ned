package tunnelsim.contract;

//
// The bottom of a ~Stack: connections over one of the host's transport protocols.
// Its C++ class implements ITransport.
//
moduleinterface ICarrier
{
    parameters:
        string remoteAddress; // where a client connects to
        int port; // the server's port
    gates:
        inout upper;
        input socketIn;
        output socketOut;
}
