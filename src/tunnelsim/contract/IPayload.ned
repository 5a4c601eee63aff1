package tunnelsim.contract;

//
// The top of a ~Stack: what produces and consumes the data. It opens or accepts
// connections through the C++ ITransport of the module below.
//
moduleinterface IPayload
{
    gates:
        inout lower;
}
